// The service thread. It sleeps until a descriptor or timer needs it, and never calls MPICH.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <thread>

#include "connmgr/core_lock.h"
#include "diag/clock.h"
#include "diag/descriptor.h"
#include "diag/failure.h"

namespace candor::connmgr {

// Callbacks run under the core lock and may cancel any subscription, their own included.
// Subscribing and cancelling need that lock too.
class EventLoop {
 public:
  using Callback = std::function<void()>;
  // Cancelled when destroyed. A watch must go before its descriptor is closed.
  using Subscription = std::shared_ptr<void>;
  enum class Ready { to_read, to_write };

  static Result<std::unique_ptr<EventLoop>> create(CoreLock& lock);
  ~EventLoop() { stop(); }

  // `on_alarm` runs without the core lock. `on_failure` is told if the loop cannot go on.
  Result<> start(Callback on_alarm, std::function<void(const Failure&)> on_failure);
  // The caller must not hold the core lock.
  void stop();

  Result<Subscription> watch(int descriptor, Ready ready, Callback callback);
  Subscription after(Clock::duration delay, Callback callback);

  // Replaces any earlier alarm. Needs no lock.
  void set_alarm(Clock::duration delay) const;
  void cancel_alarm() const;

 private:
  explicit EventLoop(CoreLock& lock) : lock_(lock) {}
  Result<> enroll(int descriptor, Ready ready, uint64_t id) const;
  Result<> wait_and_dispatch();
  void run_timers();

  CoreLock& lock_;
  Descriptor epoll_;
  Descriptor timer_;
  Descriptor alarm_;
  Descriptor stop_;
  Callback on_alarm_;
  uint64_t next_id_ = 16;
  std::map<uint64_t, Callback> watches_;
  std::map<std::pair<Clock::time_point, uint64_t>, Callback> timers_;
  std::jthread thread_;
};

}  // namespace candor::connmgr
