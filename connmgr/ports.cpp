#include "connmgr/ports.h"
#include "diag/clock.h"

#include <fmt/format.h>

#include <bit>
#include <cstring>

namespace candor::connmgr {
namespace {

constexpr int most_gids = 256;  // a queue pair names its GID with one byte
constexpr int deepest_reads = 16;
constexpr std::chrono::seconds keys_lifetime{60};
constexpr uint16_t partition_bits = 0x7fff;

// The numbers that Intel's stack gave SCIF's node type and link layer now mean other things.
bool is_scif(const verbs::Device& device) { return device.name().starts_with("scif"); }

int read_depth(const verbs::Device& device) {
  const ibv_device_attr& limits = device.limits();
  return std::min({limits.max_qp_rd_atom, limits.max_qp_init_rd_atom, deepest_reads});
}

// Both fields have one bit set, whose place picks from the table in ibv_query_port(3).
unsigned megabits_of(const ibv_port_attr& attributes) {
  constexpr std::array<unsigned, 9> lanes{1, 4, 8, 12, 2};
  constexpr std::array<unsigned, 9> per_lane{2500, 5000, 10000, 10000, 14000, 25000, 50000, 100000};
  return lanes[std::countr_zero(attributes.active_width)] *
         per_lane[std::countr_zero(attributes.active_speed)];
}

std::vector<PortAddress> read_addresses(const verbs::Device& device, uint8_t port,
                                        const ibv_port_attr& attributes, const Settings& settings,
                                        const std::vector<Interface>& interfaces) {
  const bool ethernet = attributes.link_layer == IBV_LINK_LAYER_ETHERNET && !is_scif(device);
  const unsigned first = is_scif(device) ? 0 : settings.gid_index.value_or(0);
  const unsigned end =
      ethernet && !settings.gid_index ? std::min(attributes.gid_tbl_len, most_gids) : first + 1;
  std::vector<PortAddress> addresses;
  for (unsigned index = first; index < end; ++index) {
    const auto entry = device.gid(port, index);
    if (!entry) continue;
    const Fabric roce = entry->gid_type == IBV_GID_TYPE_ROCE_V2 ? Fabric::roce_v2 : Fabric::roce_v1;
    const Fabric other = is_scif(device) ? Fabric::scif : Fabric::infiniband;
    PortAddress address{ethernet ? roce : other, static_cast<uint8_t>(index)};
    std::memcpy(address.gid.data(), entry->gid.raw, sizeof entry->gid.raw);
    const auto owner = std::ranges::find(interfaces, IpAddress{address.gid}, &Interface::address);
    if (owner != interfaces.end()) address.prefix_bits = owner->prefix_bits;
    addresses.push_back(address);
  }
  return addresses;
}

Result<std::vector<PartitionKey>> read_pkeys(const verbs::Device& device, uint8_t port,
                                             uint16_t table_length, const Settings& settings) {
  std::vector<PartitionKey> keys;
  for (uint16_t index = 0; index < table_length; ++index) {
    auto key = device.pkey(port, index);
    CANDOR_TRY(key);
    const bool wanted = ((*key ^ settings.pkey.value_or(*key)) & partition_bits) == 0;
    if (wanted && (*key & partition_bits) != 0) keys.push_back({index, *key});
  }
  return keys;
}

}  // namespace

Result<> check_device(const verbs::Device& device) {
  const bool plain = device.context()->device->transport_type == IBV_TRANSPORT_IB;
  if ((plain || is_scif(device)) && read_depth(device) > 0) return {};
  Failed refusal = fail(Code::no_rdma, "examining each adapter",
                        device.name() + " has no plain reliable connections with RDMA read");
  refusal.value().fix = verbs::use_libfabric;
  return refusal;
}

Result<PortFacts> read_port(const verbs::Device& device, uint8_t number, const Settings& settings,
                            const std::vector<Interface>& interfaces, KnownKeys& known) {
  const auto unusable = [&](Code code, const std::string& why) {
    return fail(code, "examining each port", fmt::format("{}:{} {}", device.name(), number, why));
  };
  auto attributes = device.port(number);
  CANDOR_TRY(attributes);
  if (attributes->state == IBV_PORT_INIT || attributes->state == IBV_PORT_ARMED) {
    return unusable(Code::no_subnet_manager, "is up, but no subnet manager has made it active");
  }
  if (attributes->state != IBV_PORT_ACTIVE) return unusable(Code::port_down, "is down");
  Port port{.device = device.name(),
            .number = number,
            .lid = attributes->lid,
            .mtu = 128U << attributes->active_mtu,
            .needs_gids = (attributes->flags & IBV_QPF_GRH_REQUIRED) != 0,
            .read_depth = static_cast<uint8_t>(read_depth(device)),
            .addresses = read_addresses(device, number, *attributes, settings, interfaces),
            .manager_lid = attributes->sm_lid,
            .longest_message = attributes->max_msg_sz};
  if (port.addresses.empty()) {
    return unusable(Code::no_rdma,
                    settings.gid_index ? "has no GID at CANDOR_GID_INDEX" : "has no GID");
  }
  if (port.addresses.front().fabric == Fabric::infiniband) {
    if (const auto now = Clock::now(); known.keys.empty() || now >= known.expiry) {
      auto keys = read_pkeys(device, number, attributes->pkey_tbl_len, settings);
      CANDOR_TRY(keys);
      known = {std::move(*keys), now + keys_lifetime};
    }
    if (known.keys.empty()) {
      return unusable(Code::pkey_mismatch,
                      settings.pkey ? "lacks CANDOR_PKEY" : "is in no partition");
    }
    port.pkeys = known.keys;
  }
  return PortFacts{std::move(port), megabits_of(*attributes)};
}

}  // namespace candor::connmgr
