// Tells from the application's progress calls whether it is computing, communicating or waiting.
#pragma once

#include <thread>

#include "netmod/rank.h"

namespace candor {

class ActivityMonitor {
 public:
  explicit ActivityMonitor(const Rank& rank) : rank_(rank) {}

  // After each progress call. True now and then, while the rank is waiting.
  bool after_poll(bool progressed) {
    moves_ += progressed ? 1 : 0;
    return ++polls_ >= next_look_ && look();
  }
  // Sleeps a little, if nothing has moved since a sample found the rank in a blocking call.
  bool nap_if_blocked();
  void count_move() { ++moves_; }

  // On either thread.
  connmgr::Activity activity() const;
  Clock::duration time_in_activity() const;
  const std::string& call() const { return call_; }
  connmgr::Doubt doubt() const { return doubt_; }
  // For how long it has been waiting beyond doubt.
  Clock::duration time_blocked() const;
  // For how long it has been polling while nothing moved, at whatever cost.
  Clock::duration time_quiet() const;
  // Differs from one wait to the next.
  uint64_t wait_number() const { return waits_; }

 private:
  struct Sample {
    Clock::time_point time;
    uint64_t polls = 0;
    uint64_t moves = 0;
    uint64_t local_moves = 0;
    std::thread::id thread;
    Clock::duration thread_cpu{};
  };

  bool look();
  uint64_t moves() const;
  void take_sample(Clock::time_point now, bool was_away);
  connmgr::Doubt find_doubt(bool thread_changed) const;

  const Rank& rank_;
  uint64_t polls_ = 0;
  uint64_t next_look_ = 0;
  uint64_t moves_ = 0;
  uint64_t waits_ = 0;
  uint64_t naps_ = 0;  // since the last sample
  Clock::time_point last_look_ = Clock::now();
  Sample sample_{last_look_};
  connmgr::Activity activity_ = connmgr::Activity::communicating;
  Clock::time_point since_ = last_look_;
  Clock::time_point last_move_ = last_look_;
  Clock::time_point last_doubt_ = last_look_;
  connmgr::Doubt doubt_ = connmgr::Doubt::none;
  std::string call_;
};

}  // namespace candor
