#include "tests/simulator/library/context.h"

#include <future>

#include "diag/quiet_thread.h"
#include "tests/simulator/library/faults.h"
#include "tests/simulator/library/queue_pair.h"

namespace simulator {

using namespace std::chrono_literals;

Context::Context(Device& opened)
    : ibv_context{.device = &opened,
                  .ops = {.poll_cq = poll_completions,
                          .req_notify_cq = arm_completions,
                          .post_srq_recv = post_shared_receives,
                          .post_send = post_sends,
                          .post_recv = post_receives},
                  .cmd_fd = -1,
                  .num_comp_vectors = 1,
                  .abi_compat = __VERBS_ABI_IS_EXTENDED},
      endpoint(fabric().open(*opened.adapter)),
      // The clock starts with the first endpoint, which therefore misses nothing.
      announced_ms_(endpoint.next == nullptr ? 0 : fabric().elapsed_ms()) {
  async_fd = events.descriptor();
  std::promise<void> birth;
  const std::future<void> born = birth.get_future();
  auto thread = candor::start_quiet_thread(
      "adapter", [this, birth = std::move(birth)](const std::stop_token& stop) mutable {
        const std::lock_guard life(endpoint.life);
        birth.set_value();
        serve(stop);
      });
  require(thread.has_value(), EAGAIN);
  thread_ = std::move(*thread);
  born.wait();
}

Context::~Context() {
  thread_.request_stop();
  endpoint.wake();
}

void Context::serve(const std::stop_token& stop) {
  for (uint32_t seen = endpoint.doorbell; !stop.stop_requested(); seen = endpoint.doorbell) {
    std::chrono::milliseconds pause = 1h;
    {
      const std::lock_guard guard(calls);
      if (announce_timed_faults()) pause = 5ms;
      retry_stalled();
      relay_notices();
      if (has_stalled_) pause = 1ms;
    }
    endpoint.sleep(seen, pause);
  }
}

void Context::note_stalled(SendQueue& queue) {
  stalled_.push_back(&queue);
  if (!has_stalled_.exchange(true)) endpoint.wake();
}

void Context::forget_stalled(SendQueue& queue) { std::erase(stalled_, &queue); }

void Context::retry_stalled() {
  std::erase_if(stalled_, [](SendQueue* queue) { return queue->resume(); });
  has_stalled_ = !stalled_.empty();
}

void Context::relay_notices() {
  for (; const Notice* notice = endpoint.notices.front(); endpoint.notices.pop()) {
    // The members of the event's union are all pointers to the subject.
    auto* subject = static_cast<ibv_cq*>(notice->subject);
    if (notice->event) {
      events.add({{subject}, *notice->event});
    } else if (subject->channel != nullptr) {
      static_cast<Channel*>(subject->channel)->events.add({{subject}});
    }
  }
}

void Context::forget_events(const void* subject) {
  relay_notices();
  events.forget(subject);
}

// Says whether more are to come.
bool Context::announce_timed_faults() {
  const int64_t now = fabric().elapsed_ms();
  bool more = false;
  for (const auto& [moment, event] : timed_events(adapter())) {
    if (announced_ms_ < moment && moment <= now) events.add(event);
    more |= moment > now;
  }
  announced_ms_ = now;
  return more;
}

}  // namespace simulator

using namespace simulator;

ibv_context* ibv_open_device(ibv_device* device) {
  Context* context = nullptr;
  attempt([&, &opened = *static_cast<Device*>(device)] {
    require(opened.adapter->node != DeviceNode::forbidden, EACCES);
    refuse_on_fault(FaultKind::open_device, {*opened.adapter});
    context = new Context(opened);
  });
  return context;
}

int ibv_close_device(ibv_context* context) {
  delete &context_of(context);
  return 0;
}

int ibv_get_async_event(ibv_context* context, ibv_async_event* event) {
  const auto next = context_of(context).events.next();
  if (next) *event = *next;
  return next ? 0 : -1;
}

void ibv_ack_async_event(ibv_async_event* event) {
  if (ibv_context* context = context_of_subject(*event)) {
    context_of(context).events.acknowledge(event->element.cq);
  }
}

ibv_pd* ibv_alloc_pd(ibv_context* context) { return create<Domain>(context); }

int ibv_dealloc_pd(ibv_pd* pd) { return destroy<Domain>(pd); }
