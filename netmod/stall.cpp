#include "netmod/stall.h"

#include <fmt/format.h>

#include <algorithm>

namespace candor {
namespace {

using connmgr::Activity;
using connmgr::Pending;
using connmgr::RankState;

constexpr size_t most_described = 4;

// A search gives way to any stalled rank that outranks it, which searches too. In an order that
// follows no communication pattern, most searches end after a call or two.
uint32_t precedence(int rank) { return static_cast<uint32_t>(rank) * 2654435761U; }

const Pending* find_wait(const RankState& state, std::optional<int> peer) {
  const auto found = std::ranges::find_if(state.pending, [&](const Pending& each) {
    return each.role != Pending::Role::unmatched && each.peer == peer.value_or(each.peer);
  });
  return found != state.pending.end() ? &*found : nullptr;
}

// A message that would match but for one of its source, tag and communicator.
bool is_near_miss(const Pending& receive, const Pending& message) {
  const int differences = int{receive.context != message.context} +
                          int{receive.tag >= 0 && receive.tag != message.tag} +
                          int{receive.source >= 0 &&
                              (receive.context == message.context ? receive.source != message.source
                                                                  : receive.peer != message.peer)};
  return message.role == Pending::Role::unmatched && differences == 1;
}

}  // namespace

StallSearch::StallSearch(RankState own, double patience)
    : self_(own.rank),
      ranks_(own.ranks),
      patience_(patience),
      next_of_all_(ranks_),
      included_{self_} {
  abandoned_ = own.activity != Activity::waiting;
  hear(std::move(own));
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

void StallSearch::hear(RankState state) {
  const bool waiting = state.activity == Activity::waiting;
  abandoned_ |= (!waiting && state.activity != Activity::finalizing) || state.seconds < patience_ ||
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

// For a rank that names nobody, any other will do, and one that is waiting explains most.
std::optional<int> StallSearch::blocker_of(int rank) const {
  const RankState& state = states_.at(rank);
  if (state.activity == Activity::finalizing) return std::nullopt;
  for (const int peer : state.waits_for) {
    if (states_.contains(peer)) return peer;
  }
  auto next = states_.upper_bound(rank);
  return (next == states_.end() ? states_.begin() : next)->first;
}

std::string StallSearch::describe_wait(int rank) const {
  const RankState& state = states_.at(rank);
  if (state.activity == Activity::finalizing)
    return fmt::format("rank {} is in MPI_Finalize", rank);
  const Pending* wait = find_wait(state, blocker_of(rank));
  if (wait == nullptr) wait = find_wait(state, std::nullopt);
  if (wait == nullptr) return fmt::format("rank {} waits inside MPI; for what is unknown", rank);
  std::string text = fmt::format("rank {} waits in a {}", rank, connmgr::describe(*wait));
  const auto miss = std::ranges::find_if(
      state.pending, [&](const Pending& each) { return is_near_miss(*wait, each); });
  if (wait->role != Pending::Role::receive || miss == state.pending.end()) return text;
  return fmt::format("{}; near miss: an {}", text, connmgr::describe(*miss));
}

Stall StallSearch::describe() const {
  std::vector<int> chain;
  std::set<int> seen;
  std::optional<int> next = self_;
  for (; next && seen.insert(*next).second; next = blocker_of(*next)) chain.push_back(*next);
  // Those that merely wait for the cycle are left out, and it starts at its lowest rank.
  chain.erase(chain.begin(),
              next ? std::ranges::find(chain, *next)
                   : chain.end() - static_cast<ptrdiff_t>(std::min(chain.size(), most_described)));
  if (next) std::ranges::rotate(chain, std::ranges::min_element(chain));

  Stall stall{
      {.code = Code::stall,
       .step = fmt::format("waiting {} s, in which none of {} ranks sent or received anything",
                           patience_, states_.size()),
       .cause = "every rank that these could be waiting for is waiting too, or has finished"}};
  std::vector<std::string> lines;
  for (const int rank : chain) {
    stall.ranks.insert(rank);
    stall.hosts.insert(states_.at(rank).host);
    if (lines.size() < most_described) lines.push_back(describe_wait(rank));
  }
  if (chain.size() > lines.size()) {
    lines.push_back(fmt::format("and so on through {} more ranks; 'candor status' shows them",
                                chain.size() - lines.size()));
  }
  stall.failure.checked = fmt::format("{}", fmt::join(lines, "\n"));
  return stall;
}

}  // namespace candor
