#include "connmgr/event_loop.h"

#include <fmt/format.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>

#include <mutex>

#include "diag/exception_report.h"
#include "diag/quiet_thread.h"

namespace candor::connmgr {
namespace {

enum FixedId : uint64_t { timer_id, alarm_id, stop_id };

void arm(const Descriptor& timer, Clock::duration delay) {
  // Zero would disarm it.
  const auto nanoseconds = std::max<int64_t>(std::chrono::nanoseconds(delay).count(), 1);
  const itimerspec when{.it_value = {nanoseconds / std::nano::den, nanoseconds % std::nano::den}};
  timerfd_settime(timer.get(), 0, &when, nullptr);
}

// False if the timer was set again after it woke us.
bool expired(const Descriptor& timer) {
  uint64_t count = 0;
  return read(timer.get(), &count, sizeof count) > 0;
}

// From Linux 6.12, a thread with a short slice preempts a computing one as soon as it wakes.
// Older kernels ignore the request. glibc before 2.41 has no wrapper for these calls.
void ask_for_prompt_wakeups() {
  struct {
    uint32_t size, policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t runtime, deadline, period;
  } attributes{};
  if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0) return;
  attributes.runtime = 100'000;
  syscall(SYS_sched_setattr, 0, &attributes, 0);
}

template <typename Cancel>
EventLoop::Subscription cancelled_by(void* owner, Cancel cancel) {
  return {owner, [cancel](void* /*owner*/) { cancel(); }};
}

Result<> own(Descriptor& into, int descriptor, const char* call) {
  if (descriptor < 0) return call_failed(Code::out_of_resources, errno, call);
  into = Descriptor(descriptor);
  return {};
}

}  // namespace

Result<std::unique_ptr<EventLoop>> EventLoop::create(CoreLock& lock) {
  std::unique_ptr<EventLoop> loop(new EventLoop(lock));
  CANDOR_TRY(own(loop->epoll_, epoll_create1(EPOLL_CLOEXEC), "epoll_create1()"));
  CANDOR_TRY(own(loop->stop_, eventfd(0, EFD_CLOEXEC), "eventfd()"));
  for (Descriptor* timer : {&loop->timer_, &loop->alarm_}) {
    CANDOR_TRY(own(*timer, timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC),
                   "timerfd_create(CLOCK_MONOTONIC)"));
  }
  CANDOR_TRY(loop->enroll(loop->timer_.get(), Ready::to_read, timer_id));
  CANDOR_TRY(loop->enroll(loop->alarm_.get(), Ready::to_read, alarm_id));
  CANDOR_TRY(loop->enroll(loop->stop_.get(), Ready::to_read, stop_id));
  return loop;
}

Result<> EventLoop::start(Callback on_alarm, std::function<void(const Failure&)> on_failure) {
  on_alarm_ = std::move(on_alarm);
  auto thread = start_quiet_thread(
      "candor-service", [this, on_failure = std::move(on_failure)](const std::stop_token& stop) {
        try {
          ask_for_prompt_wakeups();
          Result<> served;
          while (served && !stop.stop_requested()) served = wait_and_dispatch();
          if (served) return;
          const std::lock_guard guard(lock_);
          on_failure(served.error());
        } catch (const std::exception& error) {
          print_report_of(error);
          std::_Exit(EXIT_FAILURE);
        }
      });
  CANDOR_TRY(thread);
  thread_ = std::move(*thread);
  return {};
}

void EventLoop::stop() {
  if (!thread_.joinable()) return;
  thread_.request_stop();
  eventfd_write(stop_.get(), 1);
  thread_.join();
}

Result<EventLoop::Subscription> EventLoop::watch(int descriptor, Ready ready, Callback callback) {
  const uint64_t id = next_id_++;
  CANDOR_TRY(enroll(descriptor, ready, id));
  watches_.emplace(id, std::move(callback));
  return cancelled_by(this, [this, id, descriptor] {
    epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, descriptor, nullptr);
    watches_.erase(id);
  });
}

EventLoop::Subscription EventLoop::after(Clock::duration delay, Callback callback) {
  const std::pair key(Clock::now() + delay, next_id_++);
  const auto entry = timers_.emplace(key, std::move(callback)).first;
  if (entry == timers_.begin()) arm(timer_, delay);
  return cancelled_by(this, [this, key] { timers_.erase(key); });
}

void EventLoop::set_alarm(Clock::duration delay) const { arm(alarm_, delay); }

void EventLoop::cancel_alarm() const {
  const itimerspec never{};
  timerfd_settime(alarm_.get(), 0, &never, nullptr);
}

Result<> EventLoop::enroll(int descriptor, Ready ready, uint64_t id) const {
  epoll_event event{.events = ready == Ready::to_read ? EPOLLIN : EPOLLOUT, .data = {.u64 = id}};
  if (epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, descriptor, &event) == 0) return {};
  const int error = errno;
  return call_failed(Code::out_of_resources, error, fmt::format("epoll_ctl(ADD, {})", descriptor));
}

// Getting the lock can be slow, so what comes ready meanwhile is served before it is given back.
// Otherwise the calls of many waiting ranks could arrive faster than they are answered.
Result<> EventLoop::wait_and_dispatch() {
  constexpr auto longest_turn = std::chrono::milliseconds(2);
  std::unique_lock guard(lock_, std::defer_lock);
  Clock::time_point end_of_turn;
  std::array<epoll_event, 32> events{};
  int count = 0;
  do {
    count = epoll_wait(epoll_.get(), events.data(), events.size(), guard ? 0 : -1);
    if (count < 0 && errno != EINTR)
      return call_failed(Code::out_of_resources, errno, "epoll_wait()");
    for (const epoll_event& event : std::span(events).first(std::max(count, 0))) {
      const uint64_t id = event.data.u64;
      if (id == stop_id) return {};
      if (id == alarm_id) {
        if (guard) guard.unlock();
        if (expired(alarm_)) on_alarm_();
        continue;
      }
      if (!guard) {
        guard.lock();
        end_of_turn = Clock::now() + longest_turn;
      }
      if (id == timer_id) {
        run_timers();
      } else if (const auto watch = watches_.find(id); watch != watches_.end()) {
        Callback(watch->second)();  // a copy, which survives the watch's cancellation
      }
    }
  } while (guard && count > 0 && Clock::now() < end_of_turn);
  return {};
}

void EventLoop::run_timers() {
  expired(timer_);
  const auto now = Clock::now();
  while (!timers_.empty() && timers_.begin()->first.first <= now) {
    timers_.extract(timers_.begin()).mapped()();
  }
  if (!timers_.empty()) arm(timer_, timers_.begin()->first.first - Clock::now());
}

}  // namespace candor::connmgr
