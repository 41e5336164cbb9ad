// Answers inquiries about this rank. It needs nothing of the application, which may be computing.
#pragma once

#include "netmod/status/activity_monitor.h"
#include "netmod/switchboard.h"

namespace candor {

class StatusResponder {
 public:
  // `switchboard` is null if the job does not use the network.
  StatusResponder(const Rank& rank, engine::Engine& engine, const ActivityMonitor& monitor,
                  Switchboard* switchboard)
      : rank_(rank), engine_(engine), monitor_(monitor), switchboard_(switchboard) {}

  void know_card(int rank, const connmgr::Card& card) { cards_[rank] = encode(card); }
  // On the application's thread, while it waits: only there can MPICH's queues be read for sure.
  void note_local_queues();

  connmgr::RankState answer(const connmgr::Inquiry& inquiry);
  connmgr::RankState state(connmgr::Inquiry::Depth depth);

 private:
  std::vector<candor_pending> list_local(bool racing) const;
  void add_waits(connmgr::RankState& state, size_t most_listed);
  void add_connections(connmgr::RankState& state, bool listed);

  const Rank& rank_;
  engine::Engine& engine_;
  const ActivityMonitor& monitor_;
  Switchboard* switchboard_;
  std::map<int, std::string> cards_;
  std::vector<candor_pending> local_;
  uint64_t local_wait_number_ = 0;
  Clock::time_point next_free_turn_;
};

}  // namespace candor
