#include <nlohmann/json.hpp>

#include "cli/status/views.h"

namespace candor::cli::status {
namespace {

using Json = nlohmann::ordered_json;
using connmgr::RankState;

// ASCII only, so that no control character reaches a terminal.
std::string dump(const Json& document) {
  return document.dump(2, ' ', true, Json::error_handler_t::replace) + '\n';
}

template <typename Enum>
Json name_of(Enum value, std::initializer_list<const char*> names) {
  const auto index = static_cast<size_t>(value);
  return index < names.size() ? Json(std::data(names)[index]) : Json();
}

Json known(int number) { return number >= 0 ? Json(number) : Json(); }
Json known(const std::string& text) { return !text.empty() ? Json(text) : Json(); }

Json identity(int rank, const std::string& host, const connmgr::Process& process) {
  return {{"rank", rank},
          {"host", known(host)},
          {"pid", process.pid > 0 ? Json(process.pid) : Json()},
          {"process_state", known(process.state)}};
}

Json pending_json(const connmgr::Pending& pending) {
  const bool has_tag =
      !pending.one_sided && (pending.role != connmgr::Pending::Role::send || pending.peer >= 0);
  return {{"role", name_of(pending.role, {"send", "receive", "unmatched"})},
          {"peer", known(pending.peer)},
          {"tag", has_tag ? known(pending.tag) : Json()},
          {"bytes", pending.size},
          {"shared_memory", pending.shared_memory},
          {"text", describe(pending)}};
}

Json summary_json(const RankState& state) {
  Json summary = identity(state.rank, state.host, state.process);
  summary["activity"] =
      name_of(state.activity, {"computing", "communicating", "waiting", "finalizing"});
  summary["call"] = known(state.call);
  summary["doubt"] = name_of(state.doubt, {"none", "only_polls", "other_threads"});
  summary["seconds"] = state.seconds;
  summary["waits_for"] = state.waits_for;
  summary["pending_in_all"] = state.pending_in_all;
  Json& pending = summary["pending"] = Json::array();
  for (const connmgr::Pending& each : state.pending) pending.push_back(pending_json(each));
  return summary;
}

}  // namespace

std::string jobs_as_json(const std::vector<LocalJob>& jobs) {
  Json list = Json::array();
  for (const LocalJob& job : jobs) {
    Json ranks = Json::array();
    for (const auto& [rank, local] : job.ranks)
      ranks.push_back({{"rank", rank}, {"pid", local.pid}});
    list.push_back(
        {{"job", job.id}, {"uid", job.owner}, {"program", job.program}, {"ranks_here", ranks}});
  }
  return dump({{"jobs", list}});
}

std::string job_as_json(const Census& census, const Blame& blame) {
  Json holdups = Json::array();
  for (const auto& [rank, waiters] : blame.holdups)
    holdups.push_back({{"rank", rank}, {"holds_up", waiters}});
  Json silent = Json::array();
  for (const auto& [rank, silence] : census.silent) {
    silent.emplace_back(identity(rank, silence.host, silence.process))["reason"] = silence.reason;
  }
  Json answered = Json::array();
  for (const auto& [rank, state] : census.states) answered.push_back(summary_json(state));
  return dump({{"job", census.job},
               {"program", census.program},
               {"size", census.ranks > 0 ? Json(census.ranks) : Json()},
               {"waited_for", holdups},
               {"not_answering", silent},
               {"waiting_for_each_other", blame.deadlocked},
               {"cycle", blame.cycle},
               {"answered", answered}});
}

std::string rank_as_json(const RankState& state) {
  Json connections = Json::array();
  for (const connmgr::ConnectionState& each : state.connections) {
    connections.push_back({{"peer", each.peer},
                           {"link", each.carrier},
                           {"connecting", each.shaking_hands},
                           {"times_made", each.epoch},
                           {"sent", each.sent},
                           {"received", each.received},
                           {"unsent", each.unsent},
                           {"credit", each.credit}});
  }
  Json rank = summary_json(state);
  rank["connections"] = connections;
  rank["registered_bytes"] = state.registered_bytes;
  rank["counters"] = state.counters;
  return dump(rank);
}

}  // namespace candor::cli::status
