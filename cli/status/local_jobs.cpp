#include "cli/status/local_jobs.h"

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <set>
#include <sstream>

#include "cli/files.h"
#include "connmgr/local_socket.h"
#include "connmgr/status/process.h"
#include "diag/text.h"

namespace candor::cli::status {
namespace {

constexpr size_t id_length = 8;
constexpr int most_generations = 64;

std::optional<int> whole_number(std::string_view text) {
  const auto number = parse_int(text);
  return number >= 0 ? number : std::nullopt;
}

// The table has a line for each connection too, under its listener's name.
std::set<std::string> socket_names(const std::string& table) {
  const std::string marker = fmt::format(" @{}", connmgr::local_name_prefix);
  std::set<std::string> names;
  std::istringstream lines(table);
  for (std::string line; std::getline(lines, line);) {
    if (const size_t at = line.find(marker); at != std::string::npos)
      names.insert(line.substr(at + 2));
  }
  return names;
}

std::string program_of(pid_t pid) {
  return boost::trim_copy(read_file(fmt::format("/proc/{}/comm", pid)).value_or("unknown"));
}

pid_t parent_of(pid_t pid) { return whole_number(connmgr::process_field(pid, "PPid")).value_or(0); }

bool has_rank_within(const LocalJob& job, pid_t ancestor, int generations) {
  return std::ranges::any_of(job.ranks, [&](const auto& rank) {
    pid_t pid = rank.second.pid;
    for (int i = 0; i < generations && pid > 0 && pid != ancestor; ++i) pid = parent_of(pid);
    return pid > 0 && pid == ancestor;
  });
}

}  // namespace

Result<LocalJobs> find_local_jobs() {
  const auto table = read_file("/proc/net/unix");
  if (!table) return fail("cannot read /proc/net/unix, which lists the sockets of running jobs");
  LocalJobs found;
  // Anyone can take any name, so another user's socket never counts as part of a job.
  std::map<std::pair<std::string, uid_t>, LocalJob> jobs;
  for (const std::string& name : socket_names(*table)) {
    std::vector<std::string> parts;
    boost::split(parts, name, boost::is_any_of("/"));
    const auto rank = whole_number(parts.back());
    if (parts.size() != 3 || !rank) continue;
    const auto listener = connmgr::local_listener(name);
    if (!listener) {
      found.has_others |= listener.error().error_number == EPERM;
      continue;
    }
    LocalJob& job = jobs[{parts[1], listener->uid}];
    if (job.ranks.empty())
      job = {parts[1].substr(0, id_length), listener->uid, program_of(listener->pid)};
    job.ranks[*rank] = {name, listener->pid};
  }
  for (auto& [key, job] : jobs) found.open.push_back(std::move(job));
  return found;
}

std::vector<LocalJob> jobs_named(const std::vector<LocalJob>& jobs, const std::string& name) {
  std::vector<LocalJob> named;
  if (const auto pid = whole_number(name)) {
    // A rank that has started another job still stands for its own.
    for (const int generations : {0, most_generations}) {
      std::ranges::copy_if(jobs, std::back_inserter(named), [&](const LocalJob& job) {
        return has_rank_within(job, *pid, generations);
      });
      if (!named.empty()) return named;
    }
  }
  std::ranges::copy_if(jobs, std::back_inserter(named),
                       [&](const LocalJob& job) { return boost::istarts_with(job.id, name); });
  return named;
}

}  // namespace candor::cli::status
