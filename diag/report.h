// What a user reads: a Failure, the ranks that met it, and what the job does about it.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "diag/failure.h"
#include "diag/flight_recorder.h"

namespace candor {

// The texts from `during` to `checked` may hold several lines.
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
  std::string time;  // UTC
  std::string job;
  std::string version;
  int first_rank = 0;                 // whose time, step and events these are
  std::vector<flight::Event> events;  // saved, but not printed
};

// A warning says what the job does `now`; without that, the failure ends the job.
Report make_report(const Failure& failure, int rank, const std::string& host,
                   const std::string& now);

// Equal for reports that the job prints as one.
std::string merge_key(const Report& report);
void merge(Report& into, const Report& other);

// For MPI_Error_string. MPICH prints it for every rank, so it does not look like another report.
std::string error_string(const Report& report);

inline constexpr size_t most_report_lines = 14;
// What does not fit is cut, with a count. `spare_lines` are left for the caller's own.
std::string render(const Report& report, size_t spare_lines = 0);
std::string render_whole(const Report& report);
std::string render_field(std::string_view label, std::string_view text);

std::string fold_ranks(const std::set<int>& ranks);          // "ranks 0-3,7"
std::string fold_hosts(const std::set<std::string>& hosts);  // "node[01-04,07]"

// Where code below the network layers sends the warnings that it carries on from.
class Warnings {
 public:
  virtual ~Warnings() = default;
  virtual void warn(const Failure& failure, const std::string& now) = 0;
};

}  // namespace candor
