#include <fmt/format.h>

#include <cstring>

#include "diag/counters.h"

#include "netmod/link/verbs_connection.h"

namespace candor::link {
namespace {

// Positions in the stream, modulo the width of their fields.
struct FrameHeader {
  uint32_t position : 31;
  uint32_t wants_acknowledgement : 1;
  uint32_t received;
};
constexpr uint32_t position_mask = (1U << 31) - 1;

constexpr uint64_t most_unacknowledged = uint64_t{128} << 10;
constexpr uint64_t worth_acknowledging = 512;
constexpr unsigned signal_period = 16;
constexpr unsigned most_buffers_held = 16;  // so that a peer that is not receiving starves no other

constexpr size_t longest_chain = 8;
constexpr size_t longest_inline = 256;

}  // namespace

struct VerbsConnection::Chain {
  std::array<ibv_send_wr, longest_chain> requests;
  std::array<ibv_sge, longest_chain> parts;
  std::array<std::byte, longest_inline> inline_frame;  // only the last frame can be this short
  size_t size = 0;
};

void VerbsConnection::start(const Transfer& transfer) {
  for_each_part(transfer, longest_message_, [this](const Transfer& part, bool is_last) {
    waiting_.push_back({part, is_last});
  });
}

bool VerbsConnection::flush() {
  while (has_work() && !trouble_ && stage_ != Stage::stopped) {
    if (!post_chain() && !adapter_.reap_sends()) return false;
  }
  return true;
}

// Only a signalled request tells us that those before it have arrived.
bool VerbsConnection::settled() {
  settling_ = true;
  must_speak_ |= unsignalled_ != 0;
  return flush() && !trouble_ && retired_ == posted_;
}

bool VerbsConnection::post_chain() {
  Chain chain;
  const auto can_add = [&] { return chain.size < longest_chain && has_room(); };
  // More reads than the peer can serve at once would hold up the frames behind them.
  while (!waiting_.empty() && (waiting_.front().is_write || reads_running_ < route_.read_depth) &&
         can_add())
    add_transfer(chain);
  while (stage_ == Stage::trusted && (stream_.outbox.unsent() != 0 || must_speak_) && can_add() &&
         add_frame(chain)) {
  }
  if (chain.size == 0) return false;

  // One signal covers the chain, and those before it. Idle peers keep at most half of the buffers.
  const bool wants_buffers = 2 * buffers_held_ >= most_buffers_held ||
                             (buffers_held_ != 0 && 2 * staging().available() <= staging().size());
  Posted& last = ring_[(posted_ - 1) % ring_.size()];
  if (!last.signalled && (wants_buffers || unsignalled_ >= signal_period || settling_ ||
                          adapter_.must_signal() || 2 * (posted_ - retired_) >= send_depth_)) {
    chain.requests[chain.size - 1].send_flags |= IBV_SEND_SIGNALED;
    adapter_.count_retired(false);
    adapter_.count_posted(last.signalled = true);
    unsignalled_ = 0;
  }
  if (const auto posted = pair_->post(chain.requests[0]); !posted) break_off({posted.error()});
  return true;
}

void VerbsConnection::add_transfer(Chain& chain) {
  const Part& part = waiting_.front();
  const bool is_inline = part.is_write && part.local.size() <= longest_unregistered_write();
  reads_running_ += part.is_write ? 0 : 1;
  add(chain,
      {reinterpret_cast<uintptr_t>(part.local.data()), static_cast<uint32_t>(part.local.size()),
       static_cast<uint32_t>(part.local_key)},
      {.opcode = part.is_write ? IBV_WR_RDMA_WRITE : IBV_WR_RDMA_READ,
       .send_flags = IBV_SEND_SIGNALED | (is_inline ? unsigned{IBV_SEND_INLINE} : 0U),
       .wr = {.rdma = {part.remote_address, static_cast<uint32_t>(part.remote_key)}}},
      {.transfer = true, .signalled = true});
  running_.splice(running_.end(), waiting_, waiting_.begin());
}

bool VerbsConnection::add_frame(Chain& chain) {
  if (sizeof(FrameHeader) + stream_.outbox.unsent() <=
      std::min<size_t>(pair_->inline_limit(), longest_inline)) {
    const auto size = static_cast<uint32_t>(fill(chain.inline_frame));
    add(chain, {reinterpret_cast<uintptr_t>(chain.inline_frame.data()), size},
        {.opcode = IBV_WR_SEND, .send_flags = IBV_SEND_INLINE}, {});
    return false;
  }
  FrameBuffer* buffer = buffers_held_ < most_buffers_held ? staging().borrow().release() : nullptr;
  if (buffer == nullptr) return false;
  ++buffers_held_;
  const auto size =
      static_cast<uint32_t>(fill({buffer->bytes, std::min<size_t>(frame_size, longest_message_)}));
  add(chain, {reinterpret_cast<uintptr_t>(buffer->bytes), size, static_cast<uint32_t>(buffer->key)},
      {.opcode = IBV_WR_SEND}, {.buffer = buffer});
  return true;
}

size_t VerbsConnection::fill(std::span<std::byte> frame) {
  Outbox& outbox = stream_.outbox;
  FrameHeader header{static_cast<uint32_t>(outbox.sent() & position_mask), 0,
                     static_cast<uint32_t>(stream_.received)};
  bool ends_loan = false;
  const size_t size = stream_.copy_unsent(frame.subspan(sizeof header), ends_loan);
  outbox.mark_sent(size);
  // The loan's owner is waiting to hear that it has arrived.
  header.wants_acknowledgement = ends_loan ? 1 : 0;
  std::memcpy(frame.data(), &header, sizeof header);
  acknowledged_ = stream_.received;
  must_speak_ = false;
  ++counters.frames_posted;
  return sizeof header + size;
}

void VerbsConnection::add(Chain& chain, ibv_sge part, ibv_send_wr request, Posted posted) {
  const size_t index = chain.size++;
  request.wr_id = posted_;
  request.sg_list = &(chain.parts[index] = part);
  request.num_sge = 1;
  chain.requests[index] = request;
  if (index > 0) chain.requests[index - 1].next = &chain.requests[index];
  ring_[posted_++ % ring_.size()] = posted;
  unsignalled_ = posted.signalled ? 0 : unsignalled_ + 1;
  adapter_.count_posted(posted.signalled);
}

void VerbsConnection::on_sent(const ibv_wc& completion) {
  if (completion.wr_id < retired_ || completion.wr_id >= posted_) return;
  const Posted request = ring_[completion.wr_id % ring_.size()];
  while (retired_ <= completion.wr_id) retire_one();
  if (completion.status != IBV_WC_SUCCESS) [[unlikely]]
    return on_failed_completion(completion, &request);
  if (!request.transfer) return;
  const Part& part = running_.front();
  reads_running_ -= part.is_write ? 0 : 1;
  if (stage_ == Stage::proving) largest_proved_ = part.local.size();
  if (stage_ == Stage::trusted && part.is_last_part) adapter_.transfer_finished(*this, part.token);
  running_.pop_front();
}

void VerbsConnection::retire_one() {
  const Posted& posted = ring_[retired_++ % ring_.size()];
  adapter_.count_retired(posted.signalled);
  if (posted.buffer == nullptr) return;
  staging().give_back(*posted.buffer);
  --buffers_held_;
}

void VerbsConnection::on_frame(const ibv_wc& completion, FrameBuffer& buffer, Delivery delivery) {
  if (completion.status != IBV_WC_SUCCESS) [[unlikely]]
    return on_failed_completion(completion, nullptr);
  const Bytes frame(buffer.bytes, completion.byte_len);
  if (stage_ == Stage::trusted) [[likely]] {
    take_frame(frame, delivery);
  } else if (stage_ == Stage::proving) {
    early_frames_.emplace_back(frame.begin(), frame.end());
  }
  if (own_receives_.empty() || stage_ == Stage::stopped) return;
  if (const auto posted = adapter_.post_receives(std::array{&buffer}, &pair_->handle()); !posted)
    break_off({posted.error()});
}

void VerbsConnection::take_frame(Bytes frame, Delivery delivery) {
  FrameHeader header{};
  if (frame.size() >= sizeof header) std::memcpy(&header, frame.data(), sizeof header);
  const Outbox& outbox = stream_.outbox;
  const uint64_t delivered =
      outbox.released() + static_cast<uint32_t>(header.received - outbox.released());
  if (frame.size() < sizeof header || header.position != (stream_.received & position_mask) ||
      delivered > outbox.sent()) [[unlikely]] {
    return break_off({{Code::protocol_error,
                       fmt::format("checking a frame of {} bytes at position {} of {}",
                                   frame.size(), uint32_t{header.position}, stream_.received),
                       "a frame is out of sequence"}});
  }
  stream_.release(delivered);
  const Bytes bytes = frame.subspan(sizeof header);
  stream_.received += bytes.size();
  if (header.wants_acknowledgement || stream_.received - acknowledged_ >= most_unacknowledged)
    acknowledge();
  stream_.take(bytes, delivery);
}

void VerbsConnection::acknowledge_if_owed() {
  if (stage_ == Stage::trusted && stream_.received - acknowledged_ >= worth_acknowledging)
    acknowledge();
}

void VerbsConnection::acknowledge() {
  must_speak_ = true;
  stream_.needs_flush();
}

}  // namespace candor::link
