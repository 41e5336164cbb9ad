#include "tests/simulator/library/transitions.h"

#include "tests/simulator/library/faults.h"
#include "tests/simulator/library/routing.h"

namespace simulator {
namespace {

struct Masks {
  int required = 0;
  int optional = 0;
};

struct Transition {
  ibv_qp_state from;
  ibv_qp_state to;
  Masks connected;
  Masks datagram;
};

constexpr int placement = IBV_QP_PKEY_INDEX | IBV_QP_PORT;
constexpr int while_sending = IBV_QP_CUR_STATE | IBV_QP_ACCESS_FLAGS | IBV_QP_MIN_RNR_TIMER;

constexpr Transition transitions[] = {
    {IBV_QPS_RESET, IBV_QPS_INIT, {placement | IBV_QP_ACCESS_FLAGS}, {placement | IBV_QP_QKEY}},
    {IBV_QPS_INIT,
     IBV_QPS_INIT,
     {0, placement | IBV_QP_ACCESS_FLAGS},
     {0, placement | IBV_QP_QKEY}},
    {IBV_QPS_INIT,
     IBV_QPS_RTR,
     {IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC |
          IBV_QP_MIN_RNR_TIMER,
      IBV_QP_ACCESS_FLAGS | IBV_QP_PKEY_INDEX},
     {0, IBV_QP_PKEY_INDEX | IBV_QP_QKEY}},
    {IBV_QPS_RTR,
     IBV_QPS_RTS,
     {IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
          IBV_QP_MAX_QP_RD_ATOMIC,
      while_sending},
     {IBV_QP_SQ_PSN, IBV_QP_CUR_STATE | IBV_QP_QKEY}},
    {IBV_QPS_RTS, IBV_QPS_RTS, {0, while_sending}, {0, IBV_QP_CUR_STATE | IBV_QP_QKEY}}};

Masks masks_for(const PairState& pair, ibv_qp_state to) {
  if (to == IBV_QPS_RESET || (to == IBV_QPS_ERR && pair.state != IBV_QPS_RESET)) return {};
  for (const Transition& transition : transitions) {
    if (transition.from != pair.state || transition.to != to) continue;
    return pair.type == IBV_QPT_RC ? transition.connected : transition.datagram;
  }
  throw Refusal{EINVAL};
}

ibv_qp_attr merge(ibv_qp_attr result, const ibv_qp_attr& changes, int mask) {
  const auto take = [&](int bit, auto member) {
    if ((mask & bit) != 0) result.*member = changes.*member;
  };
  take(IBV_QP_STATE, &ibv_qp_attr::qp_state);
  take(IBV_QP_ACCESS_FLAGS, &ibv_qp_attr::qp_access_flags);
  take(IBV_QP_PKEY_INDEX, &ibv_qp_attr::pkey_index);
  take(IBV_QP_PORT, &ibv_qp_attr::port_num);
  take(IBV_QP_QKEY, &ibv_qp_attr::qkey);
  take(IBV_QP_AV, &ibv_qp_attr::ah_attr);
  take(IBV_QP_PATH_MTU, &ibv_qp_attr::path_mtu);
  take(IBV_QP_TIMEOUT, &ibv_qp_attr::timeout);
  take(IBV_QP_RETRY_CNT, &ibv_qp_attr::retry_cnt);
  take(IBV_QP_RNR_RETRY, &ibv_qp_attr::rnr_retry);
  take(IBV_QP_RQ_PSN, &ibv_qp_attr::rq_psn);
  take(IBV_QP_SQ_PSN, &ibv_qp_attr::sq_psn);
  take(IBV_QP_MAX_QP_RD_ATOMIC, &ibv_qp_attr::max_rd_atomic);
  take(IBV_QP_MAX_DEST_RD_ATOMIC, &ibv_qp_attr::max_dest_rd_atomic);
  take(IBV_QP_MIN_RNR_TIMER, &ibv_qp_attr::min_rnr_timer);
  take(IBV_QP_DEST_QPN, &ibv_qp_attr::dest_qp_num);
  return result;
}

}  // namespace

ibv_qp_attr after_transition(const PairState& pair, const ibv_qp_attr& changes, int mask) {
  ibv_qp_attr before = pair.attributes;
  before.qp_state = pair.state;
  const ibv_qp_attr after = merge(before, changes, mask);
  const auto [required, optional] = masks_for(pair, after.qp_state);
  require((mask & required) == required && (mask & ~(required | optional | IBV_QP_STATE)) == 0);
  if (after.qp_state == IBV_QPS_RESET || after.qp_state == IBV_QPS_ERR) return after;

  const Adapter& adapter = pair.owner.adapter;
  const Port* port = adapter.port(after.port_num);
  require(port != nullptr && after.pkey_index < port->pkeys.size());
  require(after.timeout < 32 && after.min_rnr_timer < 32 && after.retry_cnt < 8 &&
          after.rnr_retry < 8 && after.dest_qp_num <= packet_number_mask);
  require(after.max_rd_atomic <= adapter.limits.max_qp_init_rd_atom &&
          after.max_dest_rd_atomic <= adapter.limits.max_qp_rd_atom);
  if ((mask & IBV_QP_AV) != 0) {
    require(after.path_mtu >= IBV_MTU_256 && after.path_mtu <= port->attributes.max_mtu &&
            after.ah_attr.port_num == after.port_num);
    check_address(adapter, after.ah_attr);
    const Endpoint* peer = fabric().queue_pairs.likely_owner(after.dest_qp_num);
    refuse_on_fault(FaultKind::modify_qp,
                    {adapter, port, peer != nullptr ? peer->adapter.port(1) : nullptr});
  }
  return after;
}

}  // namespace simulator
