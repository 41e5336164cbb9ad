#include "cli/status/blame.h"

#include <algorithm>

namespace candor::cli::status {
namespace {

using connmgr::Activity;
using connmgr::RankState;

// For a rank of its host, without knowing which.
bool waits_within_host(const RankState& state) {
  const connmgr::Pending* wait = connmgr::find_wait(state);
  return wait != nullptr ? wait->shared_memory && state.waits_for.empty() : state.shares_memory;
}

// Who waits for whom. Beyond the ranks, one node stands for any rank and one for each host, so that
// a wait that names nobody is a single edge.
class WaitGraph {
 public:
  explicit WaitGraph(const Census& census) : ranks_(census.ranks), waiters_(ranks_ + 1) {
    for (const auto& [rank, state] : census.states) {
      if (state.activity == Activity::waiting) add_waits(state);
      // Within a host, collectives wait for the rank that speaks to other hosts.
      if (state.activity != Activity::waiting || !waits_within_host(state)) place(rank, state.host);
    }
  }

  void let_wildcards_await(int rank) { waiters_[rank].push_back(ranks_); }
  void place(int rank, const std::string& host) {
    const int node = host_node(host);
    waiters_[rank].push_back(node);
  }

  // The ranks whose waits lead to any of `roots`.
  std::vector<int> behind(const std::vector<int>& roots) const {
    std::vector<bool> seen(waiters_.size());
    for (const int root : roots) seen[root] = true;
    std::vector<int> found;
    for (std::vector<int> open = roots; !open.empty();) {
      const int node = open.back();
      open.pop_back();
      for (const int waiter : waiters_[node]) {
        if (seen[waiter]) continue;
        seen[waiter] = true;
        open.push_back(waiter);
        if (waiter < ranks_) found.push_back(waiter);
      }
    }
    return found;
  }

 private:
  void add_waits(const RankState& state) {
    if (!state.waits_for.empty() && connmgr::find_wait(state) != nullptr) {
      for (const int peer : state.waits_for) {
        if (peer >= 0 && peer < ranks_) waiters_[peer].push_back(state.rank);
      }
      return;
    }
    const int node = waits_within_host(state) ? host_node(state.host) : ranks_;
    waiters_[node].push_back(state.rank);
  }

  int host_node(const std::string& host) {
    const auto [entry, is_new] = hosts_.try_emplace(host, waiters_.size());
    if (is_new) waiters_.emplace_back();
    return entry->second;
  }

  int ranks_;
  std::vector<std::vector<int>> waiters_;
  std::map<std::string, int> hosts_;
};

// A rank that only polls, or has other threads, may act by itself. It is to blame unless it is
// waiting for one of `roots`.
void add_doubtful(const Census& census, const WaitGraph& graph, std::vector<int>& roots) {
  const std::vector<int> behind = graph.behind(roots);
  const std::set<int> explained(behind.begin(), behind.end());
  for (const auto& [rank, state] : census.states) {
    const bool doubtful =
        state.activity == Activity::waiting && state.doubt != connmgr::Doubt::none;
    if (doubtful && !explained.contains(rank)) roots.push_back(rank);
  }
}

}  // namespace

Blame find_blame(const Census& census) {
  WaitGraph graph(census);
  std::vector<int> roots;
  std::vector<int> finished;
  for (const auto& [rank, state] : census.states) {
    if (state.activity == Activity::waiting) continue;
    (state.activity == Activity::finalizing ? finished : roots).push_back(rank);
  }
  for (const auto& [rank, silence] : census.silent) {
    if (rank >= census.ranks) continue;
    roots.push_back(rank);
    graph.place(rank, silence.host);
  }
  add_doubtful(census, graph, roots);
  // A rank that has finished is to blame for a wildcard only if no other could send.
  for (const int rank : roots.empty() ? finished : roots) graph.let_wildcards_await(rank);
  roots.insert(roots.end(), finished.begin(), finished.end());

  Blame blame;
  for (const int rank : roots) {
    const auto waiters = static_cast<int>(graph.behind({rank}).size());
    if (waiters != 0) blame.holdups.push_back({rank, waiters});
  }
  std::ranges::sort(blame.holdups, {},
                    [](const Holdup& each) { return std::pair(-each.waiters, each.rank); });

  const std::vector<int> explained = graph.behind(roots);
  connmgr::States deadlocked = census.states;
  for (const int rank : explained) deadlocked.erase(rank);
  for (const int rank : roots) deadlocked.erase(rank);
  // An unseen wait may be a one-sided call, for a rank on any host.
  const bool all_known = std::ranges::all_of(
      deadlocked, [](const auto& entry) { return !entry.second.waits_for_any; });
  if (deadlocked.empty() || (!all_known && roots.size() != finished.size())) return blame;
  for (const auto& [rank, state] : deadlocked) blame.deadlocked.insert(rank);
  blame.cycle = connmgr::trace_waits(deadlocked, deadlocked.begin()->first);
  blame.cycle_lines = connmgr::describe_chain(deadlocked, blame.cycle);
  return blame;
}

}  // namespace candor::cli::status
