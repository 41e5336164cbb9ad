// Finds out whether the ranks that this one has long been waiting for are alive.
#pragma once

#include "netmod/losses.h"
#include "netmod/status/responder.h"

namespace candor {

class LivenessCheck {
 public:
  // `switchboard` is null if the job does not use the network.
  LivenessCheck(Rank& rank, const ActivityMonitor& monitor, StatusResponder& responder,
                Reporter& reporter, Losses& losses, Switchboard* switchboard)
      : rank_(rank),
        monitor_(monitor),
        responder_(responder),
        reporter_(reporter),
        losses_(losses),
        switchboard_(switchboard) {}

  // On the application's thread, while the monitor shows that it is waiting.
  void while_waiting();

 private:
  struct Watch {
    std::unique_ptr<connmgr::Call> call;
    Clock::time_point next;
    std::optional<Failure> failure;
  };

  void watch_awaited(Clock::time_point now);
  void judge(int peer, const Failure& failure, bool named);

  Rank& rank_;
  const ActivityMonitor& monitor_;
  StatusResponder& responder_;
  Reporter& reporter_;
  Losses& losses_;
  Switchboard* switchboard_;
  uint64_t wait_number_ = 0;
  Clock::time_point next_round_;
  std::map<int, Watch> watches_;
  size_t turn_ = 0;
};

}  // namespace candor
