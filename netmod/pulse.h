// Tells from the application's progress calls whether it is computing, communicating or waiting.
#pragma once

#include <thread>

#include "netmod/rank.h"

namespace candor {

class Pulse {
 public:
  explicit Pulse(const Rank& rank) : rank_(rank) {}

  // After each progress call. True now and then, while the rank is waiting.
  bool after_poll(bool progressed) {
    moves_ += progressed ? 1 : 0;
    return ++polls_ % polls_per_look == 0 && look();
  }

  // On either thread.
  connmgr::Activity activity() const;
  connmgr::Clock::duration time_in_activity() const;
  // Differs from one wait to the next.
  uint64_t wait_number() const { return waits_; }

 private:
  static constexpr uint64_t polls_per_look = 32;

  struct Sample {
    connmgr::Clock::time_point time;
    uint64_t polls = 0;
    uint64_t moves = 0;
    uint64_t local_moves = 0;
    std::thread::id thread;
    connmgr::Clock::duration thread_cpu{};
    connmgr::Clock::duration process_cpu{};
  };

  bool look();
  uint64_t moves() const;
  void take_sample(connmgr::Clock::time_point now, bool was_away);

  const Rank& rank_;
  uint64_t polls_ = 0;
  uint64_t moves_ = 0;
  uint64_t waits_ = 0;
  connmgr::Clock::time_point last_look_ = connmgr::Clock::now();
  Sample sample_;
  connmgr::Activity activity_ = connmgr::Activity::communicating;
  connmgr::Clock::time_point since_ = last_look_;
};

}  // namespace candor
