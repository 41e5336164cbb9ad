#include "tests/simulator/library/send_queue.h"

#include "tests/simulator/library/faults.h"

namespace simulator {
namespace {

constexpr unsigned retry_for_ever = 7;  // of receiver-not-ready only

// The encoding runs 10, 20, 30, 40, 60, 80, 120 µs and so on, with 0 as the longest.
std::chrono::microseconds not_ready_delay(unsigned code) {
  if (code == 0) code = 32;
  return std::chrono::microseconds(code == 1 ? 10 : (code % 2 == 0 ? 10 : 15) << code / 2);
}

ibv_wc_opcode completion_opcode(const Request& request) {
  if (request.is_send()) return IBV_WC_SEND;
  if (request.is_write()) return IBV_WC_RDMA_WRITE;
  if (!request.is_atomic()) return IBV_WC_RDMA_READ;
  return request.work.opcode == IBV_WR_ATOMIC_CMP_AND_SWP ? IBV_WC_COMP_SWAP : IBV_WC_FETCH_ADD;
}

void count(Counters& counters, const Request& request, ibv_wc_status status) {
  if (status != IBV_WC_SUCCESS) {
    ++counters.failed_requests;
  } else if (request.is_send()) {
    ++counters.sends;
    counters.sent_bytes += request.length;
  } else {
    (request.is_write() ? counters.written_bytes : counters.read_bytes) += request.length;
  }
}

}  // namespace

SendQueue::Stalled::Stalled(const Request& request)
    : work(request.work), parts(request.parts.begin(), request.parts.end()) {
  if (request.has(IBV_SEND_INLINE)) {
    inline_bytes.resize(request.length);
    gather(request.parts, inline_bytes.data());
    parts = {part_at(inline_bytes.data(), inline_bytes.size())};
  }
  work.sg_list = parts.data();
  work.num_sge = static_cast<int>(parts.size());
}

bool SendQueue::is_valid(const Request& request) const {
  if (pair_.state != IBV_QPS_RTS && pair_.state != IBV_QPS_ERR) return false;
  if (request.has(IBV_SEND_INLINE) &&
      (request.fetches() || request.length > created_.cap.max_inline_data)) {
    return false;
  }
  if (pair_.type == IBV_QPT_UD) return request.is_send() && request.work.wr.ud.ah != nullptr;
  if (request.is_atomic() && request.length != sizeof(uint64_t)) return false;
  return request.fetches() ? pair_.attributes.max_rd_atomic > 0
                           : request.is_send() || request.is_write();
}

int SendQueue::post(const ibv_send_wr& work) {
  if (static_cast<uint32_t>(work.num_sge) > created_.cap.max_send_sge) return EINVAL;
  const Request request(work);
  if (!is_valid(request)) return EINVAL;
  if (posted_ - retired_ >= created_.cap.max_send_wr) return ENOMEM;
  ++posted_;
  ++pair_.owner.counters.work_requests;
  pair_.owner.counters.posted_bytes += request.length;
  if (stalled_.empty()) {
    if (run(request)) return 0;
    owner_.note_stalled(*this);
  }
  stalled_.emplace_back(request);
  return 0;
}

bool SendQueue::resume() {
  if (pair_.state != IBV_QPS_ERR && Clock::now() < next_try_) return false;
  while (!stalled_.empty() && run(Request(stalled_.front().work))) stalled_.pop_front();
  return stalled_.empty();
}

void SendQueue::reset() {
  if (!stalled_.empty()) owner_.forget_stalled(*this);
  stalled_.clear();
  posted_ = finished_ = retired_ = timeouts_ = refusals_ = 0;
}

// False if the request has to be tried again.
bool SendQueue::run(const Request& request) {
  Answer answer = try_once(request);
  if (schedule_retry(answer)) return false;
  if (answer.status == lost_for_good) answer.status = lost;
  if (answer.status == fatal) {
    const std::lock_guard guard(pair_.owner.mutex);
    pair_.enter_error(IBV_EVENT_QP_FATAL);
    answer.status = IBV_WC_WR_FLUSH_ERR;
  }
  complete(request, answer.status);
  return true;
}

Answer SendQueue::try_once(const Request& request) {
  if (pair_.state == IBV_QPS_ERR || has_failed(owner_.adapter())) return {IBV_WC_WR_FLUSH_ERR};
  if (timeouts_ > pair_.attributes.retry_cnt) return {lost};
  const Port& port = pair_.port();
  const bool datagram = pair_.type == IBV_QPT_UD;
  const ibv_port_attr& limits = port.attributes;
  if (request.length > (datagram ? mtu_bytes(limits.active_mtu) : limits.max_msg_sz)) {
    return {IBV_WC_LOC_LEN_ERR};
  }
  const Access access{pair_.owner, pair_.domain,
                      request.fetches() ? unsigned{IBV_ACCESS_LOCAL_WRITE} : 0,
                      request.checks_pages()};
  if (!request.has(IBV_SEND_INLINE) && !permits(access, request.parts, request.length)) {
    return {IBV_WC_LOC_PROT_ERR};
  }
  if (!datagram) return transmit(pair_, next_packet_, request);
  transmit_datagram(pair_, request);
  return {IBV_WC_SUCCESS};
}

bool SendQueue::schedule_retry(Answer answer) {
  const ibv_qp_attr& attributes = pair_.attributes;
  if (answer.status == lost && timeouts_++ <= attributes.retry_cnt) {
    ++pair_.owner.counters.lost_packets;
    const std::chrono::nanoseconds timeout(int64_t{4096} << attributes.timeout);
    next_try_ = attributes.timeout == 0 ? Clock::time_point::max() : Clock::now() + timeout;
    return true;
  }
  if (answer.status != not_ready) return false;
  ++pair_.owner.counters.receiver_not_ready;
  timeouts_ = 0;
  next_try_ = Clock::now() + not_ready_delay(answer.rnr_timer);
  return attributes.rnr_retry == retry_for_ever || refusals_++ < attributes.rnr_retry;
}

void SendQueue::complete(const Request& request, ibv_wc_status status) {
  const uint64_t position = finished_++;
  timeouts_ = refusals_ = 0;
  next_packet_ = (next_packet_ + 1) & packet_number_mask;
  count(pair_.owner.counters, request, status);
  const bool failed = status != IBV_WC_SUCCESS;
  if (!failed && !request.has(IBV_SEND_SIGNALED) && created_.sq_sig_all == 0) return;
  const ibv_wc result = failed ? failed_completion(request.work.wr_id, pair_.number, status)
                               : ibv_wc{.wr_id = request.work.wr_id,
                                        .opcode = completion_opcode(request),
                                        .byte_len = static_cast<uint32_t>(request.length),
                                        .qp_num = pair_.number};
  const std::lock_guard guard(pair_.owner.mutex);
  completions_.add_send(result, *this, position);
  if (failed) pair_.enter_error();
}

}  // namespace simulator
