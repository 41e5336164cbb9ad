// Every port as it is, and those that a job would use, with their addresses.
#include <algorithm>

#include "cli/doctor/probes/hardware.h"
#include "connmgr/interfaces.h"

namespace candor::cli::doctor {
namespace {

// The name of the lowest bit that is set.
std::string_view bit_name(unsigned bits, std::initializer_list<std::string_view> names) {
  const auto bit = static_cast<size_t>(std::countr_zero(bits));
  return bit < names.size() ? names.begin()[bit] : "?";
}

std::string describe_port(const verbs::Device& device, uint8_t number) {
  const auto port = device.port(number);
  if (!port) return port.error().cause;
  return fmt::format(
      "{}, {}, {} {}, MTU {}", verbs::library().ibv_port_state_str(port->state),
      port->link_layer == IBV_LINK_LAYER_ETHERNET ? "Ethernet" : "InfiniBand",
      bit_name(port->active_width, {"1x", "4x", "8x", "12x", "2x"}),
      bit_name(port->active_speed, {"SDR", "DDR", "QDR", "FDR10", "FDR", "EDR", "HDR", "NDR"}),
      128U << port->active_mtu);
}

void list_ports(const Subject& subject, const verbs::Device& device) {
  const ibv_device_attr& limits = device.limits();
  Check adapter =
      fact(device.name(), fmt::format("vendor {:#x}, part {}, firmware {}", limits.vendor_id,
                                      limits.vendor_part_id, limits.fw_ver));
  adapter.details = {fmt::format("at most {} queue pairs, {} shared receive queues, {} regions",
                                 limits.max_qp, limits.max_srq, limits.max_mr)};
  subject.tell(adapter);
  for (int number = 1; number <= limits.phys_port_cnt; ++number) {
    const std::string text = describe_port(device, number);
    subject.tell(fact(fmt::format("{}:{}", device.name(), number), text,
                      text.find("ACTIVE") == std::string::npos ? Level::note : Level::ok));
  }
}

Check list_addresses(const std::vector<connmgr::Port>& ports) {
  constexpr std::array fabrics{"InfiniBand", "RoCE v1", "RoCE v2"};
  Words kinds;
  Words details;
  for (const connmgr::Port& port : ports) {
    Words keys;
    for (const connmgr::PartitionKey& key : port.pkeys)
      keys.push_back(fmt::format("{:#06x}", key.value));
    for (const connmgr::PortAddress& address : port.addresses) {
      const connmgr::IpAddress ip{address.gid};
      std::string kind = fabrics.at(static_cast<size_t>(address.fabric));
      if (!keys.empty()) {
        kind += fmt::format(" partition {}", fmt::join(keys, " "));
      } else {
        kind += ip.is_link_local() ? " link-local" : ip.is_v4() ? " IPv4" : " IPv6";
      }
      details.push_back(fmt::format("{} GID {}: {}, {}{}", port_name(port), address.index,
                                    verbs::format_gid(address.gid), kind,
                                    keys.empty() ? "" : fmt::format(", LID {}", port.lid)));
      if (std::ranges::count(kinds, kind) == 0) kinds.push_back(kind);
    }
  }
  std::ranges::sort(kinds);
  Check check = fact("gids", listed(kinds));
  check.details = details;
  return check;
}

}  // namespace

std::vector<verbs::Device> open_adapters() {
  std::vector<verbs::Device> devices;
  const auto list = verbs::load_library().and_then(verbs::list_devices);
  for (ibv_device** entry = list ? list->get() : nullptr; entry != nullptr && *entry != nullptr;
       ++entry) {
    if (auto device = verbs::Device::open(**entry)) devices.push_back(std::move(*device));
  }
  return devices;
}

void check_ports(const Subject& subject) {
  for (const verbs::Device& device : open_adapters()) list_ports(subject, device);
  if (subject.settings().link == LinkChoice::tcp)
    return subject.tell(fact("rdma", "not used, since CANDOR_LINK is tcp", Level::note));
  const auto hardware = connmgr::find_rdma_hardware(subject.settings());
  if (!hardware) return subject.tell(fault("rdma", hardware.error(), subject.without_rdma()));
  Words names;
  for (const connmgr::Port& port : hardware->ports) names.push_back(port_name(port));
  subject.tell(fact("rdma", "jobs use " + listed(names)));
  subject.tell(list_addresses(hardware->ports));
}

}  // namespace candor::cli::doctor
