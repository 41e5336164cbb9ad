// Taking from a completion queue.
#include <sched.h>

#include "tests/simulator/library/completions.h"
#include "tests/simulator/library/send_queue.h"

namespace simulator {
namespace {

// Simulated hosts share this machine's cores, and a program that has a core on its host will spin.
void give_way_if_crowded() {
  thread_local unsigned idle_polls = 0;
  if (fabric().living_endpoints > fabric().cores && ++idle_polls % 8 == 0) sched_yield();
}

}  // namespace

CompletionQueue::CompletionQueue(Context& owner, int depth, void* user_data, Channel* events)
    : ibv_cq{.context = &owner, .channel = events, .cq_context = user_data, .cqe = depth},
      channel_(events),
      holding_(owner, Resource::completion_queues),
      locked_(
          LockedPages::for_queue(std::clamp(depth, 0, owner.adapter().limits.max_cqe) + 1, 64)) {
  require(depth >= 1 && depth <= owner.adapter().limits.max_cqe);
  state_ = share<CompletionState>(owner.endpoint, this, static_cast<size_t>(depth));
}

CompletionQueue::~CompletionQueue() {
  ibv_cq* self = this;
  context_of(context).forget_events(self);
  if (channel != nullptr) static_cast<Channel*>(channel)->events.forget(self);
}

int CompletionQueue::poll(std::span<ibv_wc> results) {
  Context& owner = context_of(context);
  Ring<Completion>& entries = state_->entries_;
  if (state_->overrun_) return -EOVERFLOW;
  if (entries.front() == nullptr && !owner.has_stalled()) return 0;

  const std::lock_guard guard(owner.calls);
  if (owner.has_stalled()) owner.retry_stalled();
  size_t count = 0;
  for (; count < results.size() && entries.front() != nullptr; entries.pop()) {
    const Completion& entry = *entries.front();
    if (entry.has_message) {
      const size_t length = entry.result.byte_len;
      const size_t begin = (entry.position - length) % CompletionState::waiting_bytes;
      scatter({state_->waiting_.get() + begin, length}, entry.buffer);
      state_->waiting_begin_.store(entry.position, std::memory_order_release);
    }
    if (entry.sender != nullptr) entry.sender->retire_through(entry.position);
    results[count++] = entry.result;
  }
  return static_cast<int>(count);
}

void CompletionQueue::arm(bool solicited_only) {
  using Armed = CompletionState::Armed;
  const std::lock_guard guard(state_->owner_.mutex);
  state_->armed_ = std::max(state_->armed_, solicited_only ? Armed::for_solicited : Armed::for_any);
}

void CompletionQueue::withdraw(uint32_t queue_pair) {
  bool messages_wait = false;
  state_->entries_.erase_if([&](const Completion& entry) {
    const bool withdrawn = entry.result.qp_num == queue_pair;
    messages_wait |= entry.has_message && !withdrawn;
    return withdrawn;
  });
  if (!messages_wait) state_->waiting_begin_ = state_->waiting_end_;
}

int poll_completions(ibv_cq* queue, int most, ibv_wc* results) {
  const int count =
      static_cast<CompletionQueue*>(queue)->poll({results, static_cast<size_t>(std::max(most, 0))});
  if (count == 0) give_way_if_crowded();
  return count;
}

int arm_completions(ibv_cq* queue, int solicited_only) {
  static_cast<CompletionQueue*>(queue)->arm(solicited_only != 0);
  return 0;
}

}  // namespace simulator

using namespace simulator;

ibv_cq* ibv_create_cq(ibv_context* context, int cqe, void* cq_context, ibv_comp_channel* channel,
                      int /*comp_vector*/) {
  return create<CompletionQueue>(context, cqe, cq_context, static_cast<Channel*>(channel));
}

int ibv_destroy_cq(ibv_cq* cq) {
  auto* channel = static_cast<Channel*>(cq->channel);
  return destroy_subject<CompletionQueue>(cq, channel != nullptr ? &channel->events : nullptr);
}

ibv_comp_channel* ibv_create_comp_channel(ibv_context* context) { return create<Channel>(context); }

int ibv_destroy_comp_channel(ibv_comp_channel* channel) { return destroy<Channel>(channel); }

int ibv_get_cq_event(ibv_comp_channel* channel, ibv_cq** cq, void** cq_context) {
  const auto event = static_cast<Channel*>(channel)->events.next();
  if (!event) return -1;
  *cq = event->element.cq;
  *cq_context = (*cq)->cq_context;
  return 0;
}

void ibv_ack_cq_events(ibv_cq* cq, unsigned int nevents) {
  if (cq->channel != nullptr) static_cast<Channel*>(cq->channel)->events.acknowledge(cq, nevents);
}
