#include "connmgr/status/waits.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <tuple>

namespace candor::connmgr {
namespace {

using Role = Pending::Role;

constexpr size_t most_described = 4;
constexpr const char* near_miss = "; near miss: an ";

// A message that would match but for one of its source, tag and communicator.
bool is_near_miss(const Pending& receive, const Pending& message) {
  const bool same_context = receive.context == message.context;
  const bool other_source = receive.source >= 0 && (same_context ? receive.source != message.source
                                                                 : receive.peer != message.peer);
  const bool other_tag = receive.tag >= 0 && receive.tag != message.tag;
  return int{!same_context} + int{other_source} + int{other_tag} == 1;
}

// Requests that were posted earlier have no part in a blocking send, receive or collective.
bool fits_call(const std::string& call, const Pending& pending) {
  const auto is_any_of = [&call](std::initializer_list<const char*> parts) {
    return std::ranges::any_of(
        parts, [&call](const char* part) { return call.find(part) != std::string::npos; });
  };
  if (pending.role == Role::unmatched) return false;
  if (call.empty() || is_any_of({"Wait", "Test", "Request", "Sendrecv", "File"})) return true;
  if (is_any_of({"Recv", "recv", "Probe", "probe"})) return pending.role == Role::receive;
  if (is_any_of({"Send", "send", "Buffer"})) return pending.role == Role::send;
  return is_collective(pending) || pending.one_sided;
}

// Failing a near miss, any message from the awaited rank shows what it did instead.
std::string describe_miss(const RankState& state, const Pending* wait) {
  const Pending* instead = nullptr;
  for (const Pending& each : state.pending) {
    if (each.role != Role::unmatched) continue;
    if (wait != nullptr && wait->role != Role::receive) break;
    if (wait != nullptr && is_near_miss(*wait, each)) return near_miss + describe(each);
    if (instead == nullptr && (wait == nullptr || wait->peer == each.peer)) instead = &each;
  }
  return instead != nullptr ? "; it has an " + describe(*instead) : "";
}

std::string describe_wait(const RankState& state, int blocker) {
  if (state.activity == Activity::finalizing) {
    return fmt::format("rank {} is in MPI_Finalize", state.rank);
  }
  const Pending* wait = find_wait(state, blocker);
  return fmt::format("rank {} waits in {}{}{}", state.rank, state.call.empty() ? "MPI" : state.call,
                     wait != nullptr ? " for a " + describe(*wait) : "",
                     describe_miss(state, wait));
}

std::optional<int> named_blocker(const States& states, const RankState& state) {
  const Pending* likeliest = find_wait(state);
  if (likeliest == nullptr) return std::nullopt;
  if (states.contains(likeliest->peer)) return likeliest->peer;
  const auto peer =
      std::ranges::find_if(state.waits_for, [&](int rank) { return states.contains(rank); });
  return peer != state.waits_for.end() ? std::optional(*peer) : std::nullopt;
}

// For a rank that names nobody any other will do, and one that is waiting explains most.
int blocker_of(const States& states, const RankState& state) {
  if (const auto named = named_blocker(states, state)) return *named;
  int blocker = state.rank;
  auto other = states.find(state.rank);
  for (size_t step = 1; step < states.size(); ++step) {
    if (++other == states.end()) other = states.begin();
    if (other->second.activity == Activity::waiting) return other->first;
    if (blocker == state.rank) blocker = other->first;
  }
  return blocker;
}

}  // namespace

void name_shared_sends(States& states) {
  for (const auto& [receiver, state] : states) {
    for (const Pending& message : state.pending) {
      const auto sender = states.find(message.peer);
      if (!message.holds_sender || sender == states.end()) continue;
      const auto send = std::ranges::find_if(sender->second.pending, [](const Pending& each) {
        return each.role == Role::send && each.peer < 0;
      });
      if (send == sender->second.pending.end()) continue;
      *send = message;
      send->role = Role::send;
      send->peer = receiver;
      send->holds_sender = false;
      std::vector<int>& awaited = sender->second.waits_for;
      if (std::ranges::count(awaited, receiver) == 0) awaited.push_back(receiver);
    }
  }
}

bool is_collective(const Pending& pending) { return pending.envelope_name.starts_with("in "); }

const Pending* find_wait(const RankState& state, std::optional<int> peer) {
  const auto likelihood = [&](const Pending& each) {
    return std::tuple(fits_call(state.call, each), each.peer == peer, is_collective(each));
  };
  const auto best = std::ranges::max_element(state.pending, {}, likelihood);
  return best != state.pending.end() && fits_call(state.call, *best) ? &*best : nullptr;
}

std::vector<int> trace_waits(const States& states, int start) {
  std::vector<int> chain;
  std::set<int> seen;
  int next = start;
  for (; seen.insert(next).second; next = blocker_of(states, states.at(next))) {
    if (states.at(next).activity == Activity::finalizing) {
      return chain.empty() ? std::vector{next} : std::vector{chain.back(), next};
    }
    chain.push_back(next);
  }
  // Those that merely wait for the cycle are left out, and it starts at its lowest rank.
  chain.erase(chain.begin(), std::ranges::find(chain, next));
  std::rotate(chain.begin(), std::ranges::min_element(chain), chain.end());
  return chain;
}

std::vector<std::string> describe_chain(const States& states, const std::vector<int>& chain) {
  std::vector<std::string> all;
  for (size_t i = 0; i < chain.size(); ++i) {
    all.push_back(describe_wait(states.at(chain[i]), chain[(i + 1) % chain.size()]));
  }
  if (all.size() <= most_described + 1) return all;
  // In a long cycle, the rank with a near miss is where the mistake is.
  const auto telling = std::ranges::find_if(
      all, [](const std::string& line) { return line.find(near_miss) != std::string::npos; });
  if (telling != all.end()) std::rotate(all.begin(), telling, all.end());
  all.resize(most_described);
  all.push_back(fmt::format("and so on through {} more ranks", chain.size() - most_described));
  return all;
}

}  // namespace candor::connmgr
