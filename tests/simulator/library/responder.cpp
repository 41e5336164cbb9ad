// The target's side of a request.
#include "tests/simulator/library/faults.h"
#include "tests/simulator/library/request.h"

namespace simulator {
namespace {

ibv_wc_status refuse(PairState& target, ibv_wc_status status) {
  target.enter_error(status == IBV_WC_REM_ACCESS_ERR ? IBV_EVENT_QP_ACCESS_ERR
                                                     : IBV_EVENT_QP_REQ_ERR);
  return status;
}

ibv_wc_status fail_receive(PairState& target, const Receive& posted, ibv_wc_status here,
                           ibv_wc_status at_sender) {
  target.completions.add_receive(failed_completion(posted.id, target.number, here), false);
  target.enter_error();
  return at_sender;
}

// The target's mutex makes it atomic with respect to other requests.
Copy apply_atomic(PairState& target, const Request& request, Parts remote) {
  const auto& operands = request.work.wr.atomic;
  uint64_t value = 0;
  const ibv_sge local = part_at(&value, sizeof value);
  const Copy fetched = copy(Direction::from_remote, {&local, 1}, target.owner, remote);
  if (fetched != Copy::done) return fetched;
  scatter(std::as_bytes(std::span(&value, 1)), request.parts);
  const bool adds = request.work.opcode == IBV_WR_ATOMIC_FETCH_AND_ADD;
  if (!adds && value != operands.compare_add) return Copy::done;
  value = adds ? value + operands.compare_add : operands.swap;
  return copy(Direction::to_remote, {&local, 1}, target.owner, remote);
}

StoredParts first_bytes(Parts parts, uint64_t length) {
  StoredParts first;
  for (ibv_sge part : parts) {
    part.length = std::min<uint64_t>(part.length, length);
    length -= part.length;
    first.add(part);
  }
  return first;
}

ibv_wc_status access_memory(PairState& target, const PairState& sender, const Request& request) {
  const auto& where = request.work.wr;
  const bool atomic = request.is_atomic();
  const ibv_sge remote{where.rdma.remote_addr, static_cast<uint32_t>(request.length),
                       atomic ? where.atomic.rkey : where.rdma.rkey};
  const unsigned right = atomic              ? IBV_ACCESS_REMOTE_ATOMIC
                         : request.fetches() ? IBV_ACCESS_REMOTE_READ
                                             : IBV_ACCESS_REMOTE_WRITE;
  if ((target.attributes.qp_access_flags & right) == 0 ||
      (request.fetches() && target.attributes.max_dest_rd_atomic == 0) ||
      (atomic && remote.addr % sizeof(uint64_t) != 0)) {
    return refuse(target, IBV_WC_REM_INV_REQ_ERR);
  }
  const Occasion occasion{sender.owner.adapter, &sender.port(), &target.port(), request.length};
  if (!permits({target.owner, target.domain, right, true}, {&remote, 1}, request.length) ||
      strike(FaultKind::remote_access, occasion) != nullptr) {
    return refuse(target, IBV_WC_REM_ACCESS_ERR);
  }
  const Direction direction = request.fetches() ? Direction::from_remote : Direction::to_remote;
  if (!atomic && strike(FaultKind::cut_transfer, occasion) != nullptr) {
    copy(direction, first_bytes(request.parts, request.length / 2), target.owner, {&remote, 1});
    return lost_for_good;
  }
  const Copy copied = atomic ? apply_atomic(target, request, {&remote, 1})
                             : copy(direction, request.parts, target.owner, {&remote, 1});
  if (copied == Copy::unmapped) return refuse(target, IBV_WC_REM_ACCESS_ERR);
  return copied == Copy::done ? IBV_WC_SUCCESS : lost;
}

}  // namespace

ibv_wc_status receive(PairState& target, const Request& request, Parts message, ibv_wc result) {
  if (target.receives.next() == nullptr) return not_ready;
  // Its slot is free before its completion shows, since the owner may post another at once.
  const Receive posted = *target.receives.next();
  target.receives.consume(target.owner);
  const uint64_t length = length_of(message);
  if (length > length_of(posted.buffer)) {
    return fail_receive(target, posted, IBV_WC_LOC_LEN_ERR, IBV_WC_REM_INV_REQ_ERR);
  }
  if (!permits(
          {target.owner, target.receives.domain(), IBV_ACCESS_LOCAL_WRITE, request.checks_pages()},
          posted.buffer, length)) {
    return fail_receive(target, posted, IBV_WC_LOC_PROT_ERR, IBV_WC_REM_OP_ERR);
  }
  result.wr_id = posted.id;
  result.qp_num = target.number;
  result.opcode = request.is_send() ? IBV_WC_RECV : IBV_WC_RECV_RDMA_WITH_IMM;
  result.byte_len = request.is_send() ? length : request.length;
  if (request.has_immediate()) {
    result.imm_data = request.work.imm_data;
    result.wc_flags |= IBV_WC_WITH_IMM;
  }
  const bool solicited = request.has(IBV_SEND_SOLICITED);
  if (length == 0 || !target.completions.add_message(result, solicited, message, posted.buffer)) {
    const Copy copied = copy(Direction::to_remote, message, target.owner, posted.buffer);
    if (copied == Copy::process_gone) return lost;
    if (copied != Copy::done)
      return fail_receive(target, posted, IBV_WC_LOC_PROT_ERR, IBV_WC_REM_OP_ERR);
    target.completions.add_receive(result, solicited);
  }
  return IBV_WC_SUCCESS;
}

ibv_wc_status respond(PairState& target, const PairState& sender, const Request& request) {
  if (request.is_send()) return receive(target, request, request.parts, {});
  if (request.has_immediate() && target.receives.next() == nullptr) return not_ready;
  const ibv_wc_status status = access_memory(target, sender, request);
  if (status != IBV_WC_SUCCESS || !request.has_immediate()) return status;
  return receive(target, request, {}, {});
}

}  // namespace simulator
