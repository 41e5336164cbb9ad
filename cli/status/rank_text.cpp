// All that one rank says of itself.
#include "cli/status/views.h"
#include "cli/status/wording.h"

namespace candor::cli::status {
namespace {

using connmgr::RankState;

std::string pending_text(const RankState& state) {
  std::vector<Words> posted;
  std::vector<Words> unmatched;
  for (const connmgr::Pending& each : state.pending) {
    const bool is_wildcard = each.role == connmgr::Pending::Role::receive && each.source < 0;
    (each.role == connmgr::Pending::Role::unmatched ? unmatched : posted)
        .push_back({each.shared_memory ? "shared memory"
                    : is_wildcard      ? "any path"
                                       : "network",
                    describe(each)});
  }
  std::string text = section("Posted", posted, "<<") + section("Unmatched", unmatched, "<<");
  if (text.empty()) return "\nNo message is posted or unmatched.\n";
  if (state.pending_in_all > state.pending.size()) {
    text += fmt::format("\nAt least {} more are left out.\n",
                        state.pending_in_all - state.pending.size());
  }
  return text;
}

std::string connections_text(const RankState& state) {
  if (state.connections.empty()) return "\nNo connection has been made.\n";
  std::vector<Words> rows{{"to rank", "link", "made", "sent", "received", "unsent", "credit"}};
  for (const connmgr::ConnectionState& each : state.connections) {
    rows.push_back(
        {std::to_string(each.peer), each.carrier + (each.shaking_hands ? ", connecting" : ""),
         plural(each.epoch, "time"), std::to_string(each.sent), std::to_string(each.received),
         std::to_string(each.unsent), std::to_string(each.credit)});
  }
  return section("Connections (amounts in bytes)", rows, "><>>>>>");
}

std::string counters_text(const RankState& state) {
  std::vector<Words> rows;
  for (const auto& [name, count] : state.counters) {
    if (count != 0) rows.push_back({name, std::to_string(count)});
  }
  return section("Counters", rows, "<>");
}

}  // namespace

std::string rank_as_text(const RankState& state) {
  const std::string heading =
      fmt::format("Rank {} of {} on {}, pid {}: {}", state.rank, state.ranks, state.host,
                  state.process.pid, state_text(state));
  return fmt::format("{}\n{}{}\nRegistered memory: {}\n{}", printable(heading), pending_text(state),
                     connections_text(state), plural(state.registered_bytes, "byte"),
                     counters_text(state));
}

}  // namespace candor::cli::status
