// Once this rank has long been blocked, asks the others whether they are only waiting too.
#pragma once

#include "netmod/reporter.h"
#include "netmod/status/responder.h"
#include "netmod/status/stall_search.h"

namespace candor {

class StallDetector {
 public:
  // `switchboard` is null if the job does not use the network.
  StallDetector(Rank& rank, const ActivityMonitor& monitor, StatusResponder& responder,
                Reporter& reporter, Switchboard* switchboard)
      : rank_(rank),
        monitor_(monitor),
        responder_(responder),
        reporter_(reporter),
        switchboard_(switchboard) {}

  // On the application's thread, while the monitor shows that it is waiting.
  void while_waiting();

 private:
  void pursue_stall(Clock::time_point now);
  void report_stall();

  Rank& rank_;
  const ActivityMonitor& monitor_;
  StatusResponder& responder_;
  Reporter& reporter_;
  Switchboard* switchboard_;
  uint64_t wait_number_ = 0;
  std::optional<StallSearch> search_;
  std::map<int, std::unique_ptr<connmgr::Call>> searching_;
  Clock::time_point search_time_;  // when to start one, or to give it up
  Clock::time_point search_start_;
  Clock::duration search_pause_{};
  bool stall_reported_ = false;
};

}  // namespace candor
