// Finds the jobs that have ranks on this host, from the names of their sockets.
#pragma once

#include <sys/types.h>

#include <map>
#include <string>
#include <vector>

#include "cli/result.h"

namespace candor::cli::status {

struct LocalRank {
  std::string socket;
  pid_t pid = 0;
};

struct LocalJob {
  std::string id;  // the same on all of its hosts, and no secret
  uid_t owner = 0;
  std::string program;
  std::map<int, LocalRank> ranks;
};

struct LocalJobs {
  std::vector<LocalJob> open;  // to this user
  bool has_others = false;
};

Result<LocalJobs> find_local_jobs();

// Those that `name` stands for: the process id of a rank or of a process that started it, or else
// the start of a job's id. An empty name stands for all.
std::vector<LocalJob> jobs_named(const std::vector<LocalJob>& jobs, const std::string& name);

}  // namespace candor::cli::status
