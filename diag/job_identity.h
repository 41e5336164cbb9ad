// What places a report: the job and the time.
#pragma once

#include <string>

namespace candor {

// The scheduler's name for this job, such as "4711.0", or `otherwise` if there is no scheduler.
std::string scheduler_job_id(const std::string& otherwise);

std::string utc_now();  // "2027-01-02T19:39:09Z"

}  // namespace candor
