// The one lock of the core. It is never held while waiting for a peer. Only MPICH's own locks are
// taken before it.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>

namespace candor::connmgr {

// MPICH lets one application thread in at a time, so there are only ever two contenders. The
// application's side costs one exchange, and may re-enter from a callback. It gives way to the
// service thread, which a polling loop would otherwise starve.
class CoreLock {
 public:
  class Application {
   public:
    explicit Application(CoreLock& lock) : lock_(lock) {
      if (lock_.depth_++ != 0) return;
      while (lock_.wanted_.load(std::memory_order_relaxed) || !lock_.try_lock()) [[unlikely]] {
          std::this_thread::yield();
        }
    }
    Application(const Application&) = delete;
    ~Application() {
      if (--lock_.depth_ == 0) lock_.unlock();
    }

   private:
    CoreLock& lock_;
  };

  // The rest is for the service thread.
  void lock() {
    wanted_.store(true, std::memory_order_relaxed);
    // On a crowded host, frequent tries would take the core that the holder needs.
    using namespace std::chrono_literals;
    for (auto nap = 20us; !try_lock(); nap = std::min(2 * nap, 2000us))
      std::this_thread::sleep_for(nap);
    wanted_.store(false, std::memory_order_relaxed);
  }
  bool try_lock() { return !held_.exchange(true, std::memory_order_acquire); }
  void unlock() { held_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> held_ = false;
  std::atomic<bool> wanted_ = false;
  int depth_ = 0;
};

}  // namespace candor::connmgr
