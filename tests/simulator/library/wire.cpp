// Takes a request to the queue pair that it is addressed to, or loses it.
#include "tests/simulator/library/faults.h"
#include "tests/simulator/library/request.h"
#include "tests/simulator/library/routing.h"

namespace simulator {
namespace {

struct AddressHandle : ibv_ah {
  AddressHandle(Context& owner, Domain& domain, const ibv_ah_attr& wanted)
      : ibv_ah{&owner, &domain}, address(wanted), use(&domain) {
    check_address(owner.adapter(), address);
  }
  ibv_ah_attr address;
  Use use;
};

// Calls `arrive` with the target locked, if the first packet gets there.
template <typename Arrive>
Answer route(const PairState& sender, const ibv_ah_attr& address, uint32_t number,
             unsigned packet_bytes, uint64_t message_bytes, Arrive arrive) {
  Endpoint* owner = fabric().queue_pairs.likely_owner(number);
  if (owner == nullptr || !owner->is_alive()) return {lost};
  const std::lock_guard guard(owner->mutex);
  PairState* target = fabric().queue_pairs.find(*owner, number);
  if (target == nullptr || target->type != sender.type ||
      (target->state != IBV_QPS_RTR && target->state != IBV_QPS_RTS)) {
    return {lost};
  }
  const Occasion occasion{sender.owner.adapter, &sender.port(), &target->port(), message_bytes};
  if (!arrives(sender.port(), address, target->port(), packet_bytes) ||
      !partitions_match(sender.pkey(), target->pkey()) ||
      strike(FaultKind::drop, occasion) != nullptr) {
    return {lost};
  }
  return arrive(*target);
}

ibv_grh header_for(const Port& port, const ibv_ah_attr& address) {
  if (address.is_global == 0) return {};
  const ibv_global_route& path = address.grh;
  return {.version_tclass_flow = htobe32(6U << 28 | path.traffic_class << 20 | path.flow_label),
          .next_hdr = 0x1b,
          .hop_limit = path.hop_limit,
          .sgid = port.gids[path.sgid_index].value,
          .dgid = path.dgid};
}

}  // namespace

// Flattened, since this is the cost of a post.
[[gnu::flatten]] Answer transmit(const PairState& sender, uint32_t packet_number,
                                 const Request& request) {
  const ibv_qp_attr& ours = sender.attributes;
  const auto packet_bytes = [&](const ibv_qp_attr& end) {
    return static_cast<unsigned>(std::min<uint64_t>(request.length, mtu_bytes(end.path_mtu)));
  };
  const auto arrive = [&](PairState& target) -> Answer {
    const ibv_qp_attr& theirs = target.attributes;
    // An acknowledgement that cannot get back is as good as a lost request.
    if (theirs.dest_qp_num != sender.number || target.expected_packet != packet_number ||
        !arrives(target.port(), theirs.ah_attr, sender.port(), 0)) {
      return {lost};
    }
    if (packet_bytes(ours) != packet_bytes(theirs)) {
      target.enter_error(IBV_EVENT_QP_REQ_ERR);
      return {IBV_WC_REM_INV_REQ_ERR};
    }
    const Occasion occasion{sender.owner.adapter, &sender.port(), &target.port(), request.length};
    if (strike(FaultKind::qp_fatal, occasion) != nullptr) return {fatal};
    if (strike(FaultKind::target_qp_fatal, occasion) != nullptr) {
      target.enter_error(IBV_EVENT_QP_FATAL);
      return {lost};
    }
    const ibv_wc_status status = respond(target, sender, request);
    if (status != IBV_WC_SUCCESS) return {status, theirs.min_rnr_timer};
    target.expected_packet = (packet_number + 1) & packet_number_mask;
    return {strike(FaultKind::lost_ack, occasion) != nullptr ? lost_for_good : status};
  };
  return route(sender, ours.ah_attr, ours.dest_qp_num, packet_bytes(ours), request.length, arrive);
}

void transmit_datagram(const PairState& sender, const Request& request) {
  const auto& destination = request.work.wr.ud;
  const ibv_ah_attr& address = static_cast<AddressHandle*>(destination.ah)->address;
  const auto arrive = [&](PairState& target) -> Answer {
    const bool own_key = destination.remote_qkey >> 31 != 0;
    if (target.attributes.qkey != (own_key ? sender.attributes.qkey : destination.remote_qkey)) {
      return {lost};
    }
    const ibv_grh header = header_for(sender.port(), address);
    StoredParts message;
    message.add(part_at(&header, sizeof header));
    for (const ibv_sge& part : request.parts) message.add(part);
    return {receive(target, request, message,
                    {.src_qp = sender.number,
                     .wc_flags = address.is_global != 0 ? unsigned{IBV_WC_GRH} : 0,
                     .slid = sender.port().attributes.lid,
                     .sl = address.sl})};
  };
  const Answer answer =
      route(sender, address, destination.remote_qpn, request.length, request.length, arrive);
  if (answer.status != IBV_WC_SUCCESS) ++sender.owner.counters.lost_packets;
}

}  // namespace simulator

using namespace simulator;

ibv_ah* ibv_create_ah(ibv_pd* pd, ibv_ah_attr* attr) {
  return create<AddressHandle>(pd->context, *static_cast<Domain*>(pd), *attr);
}

int ibv_destroy_ah(ibv_ah* ah) { return destroy<AddressHandle>(ah); }
