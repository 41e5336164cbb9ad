// Gives the core away when a rank that has nothing to do may be keeping another from it.
#pragma once

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>

#include "diag/clock.h"
#include "netmod/status/activity_monitor.h"

namespace candor {

class Idler {
 public:
  Idler(int ranks_on_host, ActivityMonitor& monitor)
      : monitor_(monitor),
        crowded_(ranks_on_host > cores_of_job()),
        patience_(crowded_ ? 1 : long_wait) {}

  void after_poll(bool progressed) {
    if (progressed) {
      idle_polls_ = 0;
    } else if (++idle_polls_ >= patience_) {
      idle_polls_ = 0;
      give_way();
    }
  }

 private:
  // Even on a core of its own a rank yields now and then, for threads and jobs that we cannot see.
  static constexpr unsigned long_wait = 2048;
  static constexpr unsigned short_wait = 32;
  static constexpr std::chrono::nanoseconds nobody_ran{1500};

  void give_way() {
    if (!crowded_) return void(sched_yield());
    // A rank that only yields keeps its share of the time if it has a scheduling group to itself,
    // as under hydra. The rank that all are waiting for could then be too slow to answer them.
    if (monitor_.nap_if_blocked()) return;
    const auto start = Clock::now();
    sched_yield();
    // The other ranks may all be asleep.
    const bool alone = Clock::now() - start < nobody_ran;
    patience_ = alone ? std::min(patience_ + 1, short_wait) : 1;
  }

  // A rank may be bound to one core, but the launcher that started it has all of the job's.
  static int cores_of_job() {
    cpu_set_t own{};
    cpu_set_t launcher{};
    if (sched_getaffinity(0, sizeof own, &own) != 0) return CPU_SETSIZE;
    sched_getaffinity(getppid(), sizeof launcher, &launcher);
    CPU_OR(&own, &own, &launcher);
    return CPU_COUNT(&own);
  }

  ActivityMonitor& monitor_;
  bool crowded_;
  unsigned patience_;
  unsigned idle_polls_ = 0;
};

}  // namespace candor
