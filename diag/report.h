// What a user reads: a Failure, the ranks that met it, and what the job does about it.
#pragma once

#include <set>
#include <string>

#include "diag/failure.h"

namespace candor {

struct Report {
  bool fatal = false;
  std::string code;
  std::string summary;
  std::set<int> ranks;
  std::set<std::string> hosts;
  std::string device;
  std::string during;
  std::string step;
  std::string cause;
  std::string now;
  std::string fix;
  std::string peer;
  std::string checked;
};

// A warning says what the job does `now`; without that, the failure ends the job.
Report make_report(const Failure& failure, int rank, const std::string& host,
                   const std::string& now);

// Equal for reports that the job prints as one.
std::string merge_key(const Report& report);
void merge(Report& into, const Report& other);

// For MPI_Error_string. MPICH prints it for every rank, so it does not look like another report.
std::string error_string(const Report& report);
std::string render(const Report& report);

std::string fold_ranks(const std::set<int>& ranks);          // "ranks 0-3,7"
std::string fold_hosts(const std::set<std::string>& hosts);  // "node[01-04,07]"

// Where code below the network layers sends the warnings that it carries on from.
class Warnings {
 public:
  virtual ~Warnings() = default;
  virtual void warn(const Failure& failure, const std::string& now) = 0;
};

}  // namespace candor
