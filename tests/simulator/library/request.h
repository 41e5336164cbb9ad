// A send queue's request, and its way to the peer and back.
#pragma once

#include "tests/simulator/library/pair_state.h"

namespace simulator {

struct Request {
  explicit Request(const ibv_send_wr& posted)
      : work(posted),
        parts(posted.sg_list, static_cast<size_t>(posted.num_sge)),
        length(length_of(parts)) {}

  bool is_send() const { return work.opcode == IBV_WR_SEND || work.opcode == IBV_WR_SEND_WITH_IMM; }
  bool is_write() const {
    return work.opcode == IBV_WR_RDMA_WRITE || work.opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
  }
  bool is_atomic() const {
    return work.opcode == IBV_WR_ATOMIC_CMP_AND_SWP || work.opcode == IBV_WR_ATOMIC_FETCH_AND_ADD;
  }
  bool fetches() const { return work.opcode == IBV_WR_RDMA_READ || is_atomic(); }
  bool has_immediate() const {
    return work.opcode == IBV_WR_SEND_WITH_IMM || work.opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
  }
  bool has(ibv_send_flags flag) const { return (work.send_flags & flag) != 0; }

  // It costs a system call, which only short sends are otherwise free of.
  bool checks_pages() const {
    return !is_send() || length > CompletionState::longest_waiting_message ||
           fabric().scenario.check_every_send;
  }

  const ibv_send_wr& work;
  Parts parts;
  uint64_t length;
};

// The two outcomes that a sender retries.
constexpr ibv_wc_status lost = IBV_WC_RETRY_EXC_ERR;
constexpr ibv_wc_status not_ready = IBV_WC_RNR_RETRY_EXC_ERR;

// Two that only a fault gives. The first is `lost` with no retry left, and the second fails the
// sender's queue pair with an event.
constexpr ibv_wc_status lost_for_good = IBV_WC_RESP_TIMEOUT_ERR;
constexpr ibv_wc_status fatal = IBV_WC_FATAL_ERR;

struct Answer {
  ibv_wc_status status;
  uint8_t rnr_timer = 0;
};

// One attempt, which the sender's thread carries out at both ends.
Answer transmit(const PairState& sender, uint32_t packet_number, const Request& request);
void transmit_datagram(const PairState& sender, const Request& request);

// What the target's adapter does with a request that has arrived. Both need its owner's mutex.
ibv_wc_status respond(PairState& target, const PairState& sender, const Request& request);
// `result` holds what the packet's headers say.
ibv_wc_status receive(PairState& target, const Request& request, Parts message, ibv_wc result);

}  // namespace simulator
