// What places a report: the job, the host and the time.
#pragma once

#include <string>

namespace candor {

// The scheduler's name for the job, such as "4711.0", or "" if `environment` has none.
std::string scheduler_job_id(const char* const* environment);

// That of this process's environment, or else the fallback.
std::string job_id();

// For a job without a scheduler. `id` is printed, so it must be no secret, and is the same on every
// rank. Call it before a second thread can make a report.
void set_fallback_job_id(const std::string& id);

std::string this_host();
std::string utc_now();  // "2027-01-02T19:39:09Z"

}  // namespace candor
