// Adding to a completion queue.
#include <cstring>

#include "tests/simulator/library/completions.h"

namespace simulator {
namespace {

// As Mellanox adapters report.
uint32_t vendor_code(ibv_wc_status status) {
  switch (status) {
    case IBV_WC_LOC_PROT_ERR: return 0x51;
    case IBV_WC_WR_FLUSH_ERR: return 0xf9;
    case IBV_WC_REM_INV_REQ_ERR: return 0x8a;
    case IBV_WC_REM_ACCESS_ERR: return 0x88;
    case IBV_WC_REM_OP_ERR: return 0x89;
    case IBV_WC_RETRY_EXC_ERR: return 0x81;
    case IBV_WC_RNR_RETRY_EXC_ERR: return 0x87;
    default: return 0;
  }
}

}  // namespace

ibv_wc failed_completion(uint64_t id, uint32_t queue_pair, ibv_wc_status status) {
  ibv_wc result;
  std::memset(&result, 0xa5, sizeof result);
  result.wr_id = id;
  result.qp_num = queue_pair;
  result.status = status;
  result.vendor_err = vendor_code(status);
  return result;
}

Completion* CompletionState::start(const ibv_wc& result) {
  if (overrun_) return nullptr;
  Completion* entry = entries_.vacancy();
  if (entry == nullptr) {
    overrun_ = true;
    ++std::atomic_ref(owner_.counters.queue_overruns);
    owner_.notify({IBV_EVENT_CQ_ERR, handle_});
    return nullptr;
  }
  entry->result = result;
  entry->sender = nullptr;
  entry->has_message = false;
  return entry;
}

void CompletionState::finish(const Completion& entry, bool solicited) {
  const bool urgent = solicited || entry.result.status != IBV_WC_SUCCESS;
  entries_.push();
  if (armed_ == Armed::for_any || (armed_ == Armed::for_solicited && urgent)) {
    armed_ = Armed::no;
    owner_.notify({std::nullopt, handle_});
  }
}

void CompletionState::add_send(const ibv_wc& result, SendQueue& sender, uint64_t position) {
  if (Completion* entry = start(result)) {
    entry->sender = &sender;
    entry->position = position;
    finish(*entry, false);
  }
}

void CompletionState::add_receive(const ibv_wc& result, bool solicited) {
  if (const Completion* entry = start(result)) finish(*entry, solicited);
}

bool CompletionState::add_message(const ibv_wc& result, bool solicited, Parts message,
                                  Parts buffer) {
  const size_t length = result.byte_len;
  if (length > longest_waiting_message) return false;
  // It starts on a cache line, and does not wrap.
  uint64_t begin = (waiting_end_ + 63) / 64 * 64;
  if (begin % waiting_bytes + length > waiting_bytes)
    begin += waiting_bytes - begin % waiting_bytes;
  if (begin + length - waiting_begin_ > waiting_bytes) return false;
  if (Completion* entry = start(result)) {
    gather(message, waiting_.get() + begin % waiting_bytes);
    entry->position = waiting_end_ = begin + length;
    entry->has_message = true;
    entry->buffer.assign(buffer);
    finish(*entry, solicited);
  }
  return true;
}

}  // namespace simulator
