#include "tests/simulator/library/routing.h"

#include <netinet/in.h>

#include <algorithm>
#include <cstring>

#include "tests/simulator/fabric/fabric.h"
#include "tests/simulator/library/calls.h"
#include "tests/simulator/library/faults.h"

namespace simulator {
namespace {

bool same(const ibv_gid& one, const ibv_gid& other) {
  return std::memcmp(one.raw, other.raw, sizeof one.raw) == 0;
}

bool is_ipv4(const ibv_gid& gid) { return IN6_IS_ADDR_V4MAPPED(&gid); }

bool is_routable(const Gid& gid) {
  return gid.type == IBV_GID_TYPE_ROCE_V2 && !IN6_IS_ADDR_LINKLOCAL(&gid.value);
}

bool has_gid(const Port& port, const ibv_gid& value, ibv_gid_type type) {
  return std::ranges::any_of(port.gids, [&](const Gid& gid) {
    return same(gid.value, value) && gid.type == type && fabric().is_now(gid.window);
  });
}

bool on_one_subnet(const Port& one, const Port& other) {
  return !one.gids.empty() && !other.gids.empty() &&
         one.gids[0].value.global.subnet_prefix == other.gids[0].value.global.subnet_prefix;
}

// SCIF joins only the nodes of one chassis, which share a GID. iWARP needs librdmacm to connect.
bool share_a_medium(const Port& one, const Port& other) {
  const Adapter& ours = fabric().scenario.adapters[one.adapter];
  const Adapter& theirs = fabric().scenario.adapters[other.adapter];
  if (one.fabric != other.fabric || one.is_ethernet() != other.is_ethernet() ||
      ours.is_scif != theirs.is_scif || ours.is_iwarp || theirs.is_iwarp) {
    return false;
  }
  return !ours.is_scif || (!one.gids.empty() && has_gid(other, one.gids[0].value, IBV_GID_TYPE_IB));
}

bool is_addressed(const Port& from, const ibv_ah_attr& address, const Port& to) {
  const bool local = from.is_ethernet() ? from.segment == to.segment : on_one_subnet(from, to);
  if (local && !from.is_ethernet() && address.dlid != to.attributes.lid) return false;
  if (address.is_global == 0) return local;
  const Gid* source = gid_at(from, address.grh.sgid_index);
  if (source == nullptr || !has_gid(to, address.grh.dgid, source->type)) return false;
  return local || (address.grh.hop_limit > 1 && (!from.is_ethernet() || is_routable(*source)));
}

// With a GRH, the SCIF driver opens its link to the peer at once.
bool scif_can_connect(const Port& from, const ibv_ah_attr& address) {
  return std::ranges::any_of(fabric().scenario.adapters, [&](const Adapter& adapter) {
    const Port* to = adapter.port(1);
    return to != nullptr && share_a_medium(from, *to) && to->attributes.lid == address.dlid &&
           has_gid(from, address.grh.dgid, IBV_GID_TYPE_IB) && has_link(from, *to);
  });
}

}  // namespace

const Gid* gid_at(const Port& port, unsigned index) {
  if (index >= port.gids.size()) return nullptr;
  const Gid& gid = port.gids[index];
  return same(gid.value, {}) || !fabric().is_now(gid.window) ? nullptr : &gid;
}

void check_address(const Adapter& adapter, const ibv_ah_attr& address) {
  const Port* port = adapter.port(address.port_num);
  require(port != nullptr && address.sl < 16);
  if (address.is_global == 0) {
    return require(!port->is_ethernet() && (port->attributes.flags & IBV_QPF_GRH_REQUIRED) == 0);
  }
  require(address.grh.sgid_index < port->gids.size());
  const Gid* source = gid_at(*port, address.grh.sgid_index);
  require(source != nullptr && !source->unreadable, ENODATA);
  if (source->type == IBV_GID_TYPE_ROCE_V2) {
    require(is_ipv4(source->value) == is_ipv4(address.grh.dgid));
  }
  if (adapter.is_scif) require(scif_can_connect(*port, address));
}

bool arrives(const Port& from, const ibv_ah_attr& address, const Port& to, unsigned bytes) {
  const auto carries = [&](const Port& port) {
    return state_of(port) == IBV_PORT_ACTIVE && bytes <= mtu_bytes(port.attributes.active_mtu) &&
           (bytes <= port.switch_mtu || &from == &to);
  };
  return share_a_medium(from, to) && carries(from) && carries(to) &&
         is_addressed(from, address, to) && has_link(from, to);
}

bool partitions_match(uint16_t one, uint16_t other) {
  constexpr uint16_t full_member = 0x8000;
  const int partition = one & ~full_member;
  return partition != 0 && partition == (other & ~full_member) &&
         ((one | other) & full_member) != 0;
}

}  // namespace simulator
