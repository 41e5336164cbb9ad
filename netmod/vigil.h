// What a rank does when it has waited long: finds out whether those that it waits for are alive,
// and whether they are only waiting too. The application's thread drives it, as it needs cards.
#pragma once

#include "netmod/losses.h"
#include "netmod/stall.h"
#include "netmod/survey.h"

namespace candor {

class Vigil {
 public:
  Vigil(Rank& rank, const Pulse& pulse, Survey& survey, Reporter& reporter, Losses& losses,
        Switchboard* switchboard)
      : rank_(rank),
        pulse_(pulse),
        survey_(survey),
        reporter_(reporter),
        losses_(losses),
        switchboard_(switchboard) {}

  // While the pulse shows that the rank is waiting.
  void keep();

 private:
  struct Watch {
    std::unique_ptr<connmgr::Call> call;
    connmgr::Clock::time_point next;
    std::optional<Failure> failure;
  };
  using Answer = Result<connmgr::RankState>;

  std::unique_ptr<connmgr::Call> ask(int peer, connmgr::Inquiry::Depth depth,
                                     std::function<void(Answer)> then);
  void watch_awaited(connmgr::Clock::time_point now);
  void judge(int peer, const Failure& failure, bool named);
  void pursue_stall(connmgr::Clock::time_point now);
  void report_stall();

  Rank& rank_;
  const Pulse& pulse_;
  Survey& survey_;
  Reporter& reporter_;
  Losses& losses_;
  Switchboard* switchboard_;
  uint64_t wait_number_ = 0;
  connmgr::Clock::time_point next_round_;
  std::map<int, Watch> watches_;
  size_t turn_ = 0;

  std::optional<StallSearch> search_;
  std::map<int, std::unique_ptr<connmgr::Call>> searching_;
  connmgr::Clock::time_point search_time_;  // when to start one, or to give it up
  connmgr::Clock::time_point search_start_;
  connmgr::Clock::duration search_pause_{};
  bool stall_reported_ = false;
};

}  // namespace candor
