#include "netmod/status/stall_search.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace candor {
namespace {

using connmgr::Activity;
using connmgr::RankState;

// A search gives way to any stalled rank that outranks it, which searches too. In an order that
// follows no communication pattern, most searches end after a call or two.
uint32_t precedence(int rank) { return static_cast<uint32_t>(rank) * 2654435761U; }

}  // namespace

StallSearch::StallSearch(RankState own, double patience)
    : self_(own.rank),
      ranks_(own.ranks),
      patience_(patience),
      next_of_all_(ranks_),
      included_{self_} {
  abandoned_ = own.activity != Activity::waiting;
  hear(std::move(own), 0);
}

std::optional<int> StallSearch::next_to_ask() {
  while (unasked_.empty() && next_of_all_ < ranks_) include(next_of_all_++);
  if (abandoned_ || unasked_.empty()) return std::nullopt;
  const int rank = unasked_.front();
  unasked_.pop_front();
  return rank;
}

void StallSearch::include(int rank) {
  if (rank >= 0 && rank < ranks_ && included_.insert(rank).second) unasked_.push_back(rank);
}

void StallSearch::hear(RankState state, double elapsed) {
  const bool waiting = state.activity == Activity::waiting;
  // However long the search takes, all must have been blocked at one time, and for a while.
  abandoned_ |= state.blocked_seconds < std::max(patience_, elapsed + patience_ / 2) ||
                state.has_traffic || (waiting && precedence(state.rank) < precedence(self_));
  // A rank in MPI_Finalize sends nothing more, whatever the others do.
  if (waiting) {
    for (const int rank : state.waits_for) include(rank);
    for (const int rank : std::exchange(state.may_wait_for, {})) include(rank);
    if (state.waits_for_any && included_.size() < static_cast<size_t>(ranks_)) {
      next_of_all_ = next_of_all_ == ranks_ ? 0 : next_of_all_;
    }
  }
  states_[state.rank] = std::move(state);
}

Stall StallSearch::describe() {
  connmgr::name_shared_sends(states_);
  const std::vector<int> chain = connmgr::trace_waits(states_, self_);
  Stall stall{
      {.code = Code::stall,
       .step = fmt::format("waiting {} s, in which none of {} ranks sent or received anything",
                           patience_, states_.size()),
       .cause = "every rank that these could be waiting for is waiting too, or has finished",
       .checked = fmt::to_string(fmt::join(connmgr::describe_chain(states_, chain), "\n"))}};
  for (const int rank : chain) {
    stall.ranks.insert(rank);
    stall.hosts.insert(states_.at(rank).host);
  }
  return stall;
}

}  // namespace candor
