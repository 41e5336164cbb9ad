// Decides from ranks' own accounts whether they are stalled.
//
// MPICH does not say which of a rank's requests it is blocked on. So a rank is stalled only if
// every rank that it could be waiting for is stalled too.
#pragma once

#include <deque>
#include <optional>
#include <set>

#include "connmgr/status/waits.h"
#include "diag/failure.h"

namespace candor {

struct Stall {
  Failure failure;
  std::set<int> ranks;
  std::set<std::string> hosts;
};

class StallSearch {
 public:
  StallSearch(connmgr::RankState own, double patience);

  std::optional<int> next_to_ask();
  // `elapsed` is the age of the search, in seconds.
  void hear(connmgr::RankState state, double elapsed);
  void abandon() { abandoned_ = true; }
  // Otherwise, once every rank that was asked has been heard, there is a stall.
  bool is_abandoned() const { return abandoned_; }

  Stall describe();

 private:
  void include(int rank);

  int self_;
  int ranks_;
  double patience_;
  bool abandoned_ = false;
  int next_of_all_;  // once some rank may wait for anybody, all are asked in order
  std::set<int> included_;
  std::deque<int> unasked_;
  connmgr::States states_;
};

}  // namespace candor
