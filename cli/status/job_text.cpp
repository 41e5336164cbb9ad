// The screen for a whole job, and the list of jobs.
#include <pwd.h>

#include <algorithm>

#include "cli/status/views.h"
#include "cli/status/wording.h"
#include "diag/report.h"

namespace candor::cli::status {
namespace {

using connmgr::Activity;
using connmgr::RankState;

constexpr size_t most_rows = 5;
constexpr size_t longest_list = 36;

std::string clip(const std::string& list) {
  if (list.size() <= longest_list) return list;
  return list.substr(0, std::min(list.rfind(',', longest_list), longest_list)) + ",...";
}

std::string ranks_text(const std::set<int>& ranks) { return clip(fold_ranks(ranks)); }

Words identify(const Census& census, int rank) {
  const auto row = [rank](const std::string& host, int pid, const std::string& state) {
    return Words{fmt::format("rank {}", rank), host.empty() ? "host unknown" : host,
                 pid > 0 ? fmt::format("pid {}", pid) : "pid unknown", state};
  };
  if (const auto found = census.states.find(rank); found != census.states.end()) {
    return row(found->second.host, found->second.process.pid, state_text(found->second));
  }
  const auto& [host, process, reason] = census.silent.at(rank);
  return row(host, process.pid, process.state.empty() ? reason : process.state + "; " + reason);
}

std::string and_more(const std::vector<int>& ranks) {
  if (ranks.size() <= most_rows) return "";
  return fmt::format("  and {} more: {}\n", ranks.size() - most_rows,
                     ranks_text({ranks.begin() + most_rows, ranks.end()}));
}

std::string holdups_text(const Census& census, const Blame& blame) {
  std::vector<Words> rows;
  std::vector<int> ranks;
  for (const auto& [rank, waiters] : blame.holdups) {
    ranks.push_back(rank);
    if (rows.size() == most_rows) continue;
    rows.emplace_back(identify(census, rank)).push_back("holds up " + plural(waiters, "rank"));
  }
  return section("Waited for", rows, "<<<<<") + and_more(ranks);
}

std::string silent_text(const Census& census) {
  std::vector<int> ranks;
  for (const auto& [rank, silence] : census.silent) ranks.push_back(rank);
  // Those that could not be found are probably hidden behind those that could.
  std::stable_partition(ranks.begin(), ranks.end(),
                        [&](int rank) { return !census.silent.at(rank).host.empty(); });
  std::vector<Words> rows;
  for (size_t i = 0; i < std::min(ranks.size(), most_rows); ++i)
    rows.push_back(identify(census, ranks[i]));
  return section("Not answering", rows, "<<<<") + and_more(ranks);
}

std::string cycle_text(const Blame& blame) {
  std::vector<Words> rows;
  for (const std::string& line : blame.cycle_lines) rows.push_back({line});
  if (blame.deadlocked.size() > blame.cycle.size()) {
    rows.push_back(
        {fmt::format("{} in all wait only for each other: {}",
                     plural(blame.deadlocked.size(), "rank"), ranks_text(blame.deadlocked))});
  }
  return section("Waiting for each other", rows, "<");
}

// Without its peer and size, so that ranks that do the same thing fold together.
std::string operation_text(const RankState& state) {
  if (state.activity != Activity::waiting) return "";
  const connmgr::Pending* wait = connmgr::find_wait(state);
  if (wait == nullptr) return "";
  if (wait->one_sided) return "one-sided or partitioned";
  if (is_collective(*wait)) return wait->envelope_name.substr(wait->envelope_name.find(" on ") + 1);
  if (wait->role != connmgr::Pending::Role::send) return "receive, " + wait->envelope_name;
  return wait->peer < 0 ? describe(*wait) : "send, " + wait->envelope_name;
}

struct Group {
  std::string activity;
  std::string operation;
  std::set<int> ranks;
  double longest = 0;
};

std::vector<Group> fold(const Census& census) {
  std::map<std::pair<std::string, std::string>, Group> by_kind;
  for (const auto& [rank, state] : census.states) {
    const std::pair kind(activity_text(state), operation_text(state));
    Group& group = by_kind.try_emplace(kind, Group{kind.first, kind.second}).first->second;
    group.ranks.insert(rank);
    group.longest = std::max(group.longest, state.seconds);
  }
  std::vector<Group> all;
  for (auto& [kind, group] : by_kind) all.push_back(std::move(group));
  std::ranges::stable_sort(all, std::greater(),
                           [](const Group& group) { return group.ranks.size(); });
  // Beyond the largest groups, only the activity is told apart.
  std::vector<Group> groups;
  std::map<std::string, size_t> rest;
  for (Group& group : all) {
    if (groups.size() < most_rows || group.operation.empty()) {
      groups.push_back(std::move(group));
      continue;
    }
    const auto [place, is_new] = rest.try_emplace(group.activity, groups.size());
    if (is_new) groups.push_back({group.activity, "other operations"});
    Group& others = groups[place->second];
    others.ranks.merge(group.ranks);
    others.longest = std::max(others.longest, group.longest);
  }
  return groups;
}

std::string groups_text(const Census& census) {
  std::vector<Words> rows;
  for (const Group& group : fold(census)) {
    rows.push_back({std::to_string(group.ranks.size()), group.activity,
                    "up to " + duration_text(group.longest), ranks_text(group.ranks),
                    group.operation});
  }
  return section("Ranks that answered", rows, "><<<<");
}

std::string heading(const Census& census) {
  const std::string job = fmt::format("Job {} ({})", census.job, census.program);
  if (census.states.empty())
    return job + ": no rank on this host answers, so the others cannot be found";
  std::set<std::string> hosts;
  for (const auto& [rank, state] : census.states) hosts.insert(state.host);
  for (const auto& [rank, silence] : census.silent) {
    if (silence.process.pid > 0) hosts.insert(silence.host);
  }
  return fmt::format("{}: {} on {}", job, plural(census.ranks, "rank"), clip(fold_hosts(hosts)));
}

std::string user_name(uid_t user) {
  const passwd* entry = getpwuid(user);
  return entry != nullptr ? entry->pw_name : std::to_string(user);
}

}  // namespace

std::string jobs_as_text(const std::vector<LocalJob>& jobs) {
  if (jobs.empty()) return "";
  std::vector<Words> rows{{"job", "user", "program", "first pid", "on this host"}};
  for (const LocalJob& job : jobs) {
    std::set<int> ranks;
    for (const auto& [rank, local] : job.ranks) ranks.insert(rank);
    rows.push_back({job.id, user_name(job.owner), job.program,
                    std::to_string(job.ranks.begin()->second.pid), ranks_text(ranks)});
  }
  return section("Jobs", rows, "<<<><").substr(1);
}

std::string job_as_text(const Census& census, const Blame& blame) {
  return printable(heading(census)) + '\n' + holdups_text(census, blame) + silent_text(census) +
         cycle_text(blame) + groups_text(census);
}

}  // namespace candor::cli::status
