// Completion queues.
//
// A short message waits beside its completion, and the poll copies it into the receive buffer.
// That needs no system call, and verbs leaves the buffer undefined until then anyway.
#pragma once

#include "tests/simulator/library/context.h"
#include "tests/simulator/library/memory.h"
#include "tests/simulator/library/pages.h"

namespace simulator {

struct alignas(64) Completion {
  ibv_wc result;
  SendQueue* sender;  // null for a receive
  uint64_t position;  // in that send queue, or of the end of the waiting message
  bool has_message;
  StoredParts buffer;
};

// The side that any process may add to, under the owner's mutex.
class CompletionState {
 public:
  static constexpr size_t longest_waiting_message = 32 << 10;

  CompletionState(Endpoint& owner, ibv_cq* handle, size_t depth)
      : owner_(owner), handle_(handle), entries_(depth) {}

  void add_send(const ibv_wc& result, SendQueue& sender, uint64_t position);
  void add_receive(const ibv_wc& result, bool solicited);
  // False, with nothing added, if the message cannot wait here.
  bool add_message(const ibv_wc& result, bool solicited, Parts message, Parts buffer);

 private:
  friend class CompletionQueue;
  enum class Armed { no, for_solicited, for_any };
  static constexpr size_t waiting_bytes = 256 << 10;

  Completion* start(const ibv_wc& result);
  void finish(const Completion& entry, bool solicited);

  Endpoint& owner_;
  ibv_cq* handle_;
  Shared<std::byte> waiting_ = share_array<std::byte>(waiting_bytes);
  std::atomic<bool> overrun_ = false;
  Armed armed_ = Armed::no;
  Ring<Completion> entries_;
  alignas(64) uint64_t waiting_end_ = 0;
  alignas(64) std::atomic<uint64_t> waiting_begin_ = 0;
};

struct Channel : ibv_comp_channel, Used {
  explicit Channel(Context& owner) : ibv_comp_channel{&owner} { fd = events.descriptor(); }
  EventQueue events;
};

class CompletionQueue : public ibv_cq, public Used {
 public:
  CompletionQueue(Context& owner, int depth, void* user_data, Channel* events);
  ~CompletionQueue();

  CompletionState& state() { return *state_; }
  int poll(std::span<ibv_wc> results);
  void arm(bool solicited_only);
  // As mlx4 and mlx5 do when a queue pair is reset or destroyed. Needs `calls` and the mutex.
  void withdraw(uint32_t queue_pair);

 private:
  Use channel_;
  Holding holding_;
  LockedPages locked_;
  Shared<CompletionState> state_;
};

// What a failed request reports. The fields that verbs leaves undefined hold garbage.
ibv_wc failed_completion(uint64_t id, uint32_t queue_pair, ibv_wc_status status);

int poll_completions(ibv_cq* queue, int most, ibv_wc* results);
int arm_completions(ibv_cq* queue, int solicited_only);

}  // namespace simulator
