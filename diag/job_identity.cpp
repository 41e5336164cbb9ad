#include "diag/job_identity.h"

#include <array>
#include <cstdlib>
#include <ctime>

namespace candor {
namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::string slurm_id() {
  const std::string job = variable("SLURM_JOB_ID");
  const std::string step = variable("SLURM_STEP_ID");
  return job.empty() || step.empty() ? job : job + '.' + step;
}

// The name is too common to trust by itself.
std::string grid_engine_id() { return variable("SGE_ROOT").empty() ? "" : variable("JOB_ID"); }

}  // namespace

std::string scheduler_job_id(const std::string& otherwise) {
  // Flux comes first, since it often runs inside another scheduler's job.
  for (const std::string& id : {variable("FLUX_JOB_ID"), slurm_id(), variable("PBS_JOBID"),
                                variable("LSB_JOBID"), grid_engine_id()}) {
    if (!id.empty()) return id;
  }
  return otherwise;
}

std::string utc_now() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", gmtime_r(&now, &parts))};
}

}  // namespace candor
