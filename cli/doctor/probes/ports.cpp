// Every port as it is, and those that a job would use, with their addresses.
#include <fmt/ranges.h>

#include <algorithm>

#include "cli/doctor/probes/probe.h"
#include "connmgr/interfaces.h"
#include "verbs/device.h"

namespace candor::cli::doctor {
namespace {

// The name of the lowest bit that is set.
std::string_view bit_name(unsigned bits, std::initializer_list<std::string_view> names) {
  const auto bit = static_cast<size_t>(std::countr_zero(bits));
  return bit < names.size() ? names.begin()[bit] : "?";
}

Check check_port(const verbs::Device& device, uint8_t number) {
  const std::string name = port_name({device.name(), number});
  const auto port = device.port(number);
  if (!port) return fact(name, port.error().cause, Level::note);
  const std::string text = fmt::format(
      "{}, {}, {} {}, MTU {}", verbs::library().ibv_port_state_str(port->state),
      port->link_layer == IBV_LINK_LAYER_ETHERNET ? "Ethernet" : "InfiniBand",
      bit_name(port->active_width, {"1x", "4x", "8x", "12x", "2x"}),
      bit_name(port->active_speed, {"SDR", "DDR", "QDR", "FDR10", "FDR", "EDR", "HDR", "NDR"}),
      128U << port->active_mtu);
  return fact(name, text, port->state == IBV_PORT_ACTIVE ? Level::ok : Level::note);
}

void list_ports(const Subject& subject, const verbs::Device& device) {
  const ibv_device_attr& limits = device.limits();
  Check adapter =
      fact(device.name(), fmt::format("vendor {:#x}, part {}, firmware {}", limits.vendor_id,
                                      limits.vendor_part_id, limits.fw_ver));
  adapter.details = {fmt::format("at most {} queue pairs, {} shared receive queues, {} regions",
                                 limits.max_qp, limits.max_srq, limits.max_mr)};
  subject.tell(adapter);
  for (int number = 1; number <= limits.phys_port_cnt; ++number)
    subject.tell(check_port(device, number));
}

// Whether or not a job would use them.
void list_adapters(const Subject& subject) {
  const auto list = verbs::load_library().and_then(verbs::list_devices);
  if (!list) return;
  for (ibv_device** entry = list->get(); *entry != nullptr; ++entry) {
    if (const auto device = verbs::Device::open(**entry)) list_ports(subject, *device);
  }
}

Check list_addresses(const Ports& ports) {
  Words kinds;
  Words details;
  for (const connmgr::Port& port : ports) {
    Words keys;
    for (const connmgr::PartitionKey& key : port.pkeys)
      keys.push_back(fmt::format("{:#06x}", key.value));
    for (const connmgr::PortAddress& address : port.addresses) {
      const connmgr::IpAddress ip{address.gid};
      const bool is_roce =
          address.fabric == connmgr::Fabric::roce_v1 || address.fabric == connmgr::Fabric::roce_v2;
      std::string kind(name_of(address.fabric));
      if (!keys.empty()) kind += fmt::format(" partition {}", fmt::join(keys, " "));
      if (is_roce) kind += ip.is_link_local() ? " link-local" : ip.is_v4() ? " IPv4" : " IPv6";
      details.push_back(fmt::format("{} GID {}: {}, {}{}", port_name(port), address.index,
                                    verbs::format_gid(address.gid), kind,
                                    is_roce ? "" : fmt::format(", LID {}", port.lid)));
      if (std::ranges::count(kinds, kind) == 0) kinds.push_back(kind);
    }
  }
  std::ranges::sort(kinds);
  Check check = fact("gids", listed(kinds));
  check.details = details;
  return check;
}

}  // namespace

void check_ports(const Subject& subject) {
  list_adapters(subject);
  const auto ports = subject.ports();
  if (!ports) return subject.tell(fault("rdma", ports.error(), subject.without_rdma()));
  if (ports->empty())
    return subject.tell(fact(
        "rdma", fmt::format("not used, since CANDOR_LINK is {}", name_of(subject.settings().link)),
        Level::note));
  Words names;
  for (const connmgr::Port& port : *ports) names.push_back(port_name(port));
  subject.tell(fact("rdma", "jobs use " + listed(names)));
  subject.tell(list_addresses(*ports));
}

}  // namespace candor::cli::doctor
