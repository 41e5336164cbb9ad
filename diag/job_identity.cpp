#include "diag/job_identity.h"
#include "diag/system_facts.h"

#include <fmt/chrono.h>

#include <ctime>

namespace candor {
namespace {

std::string slurm_id() {
  const std::string job = environment_variable("SLURM_JOB_ID");
  const std::string step = environment_variable("SLURM_STEP_ID");
  return job.empty() || step.empty() ? job : job + '.' + step;
}

// The name is too common to trust by itself.
std::string grid_engine_id() {
  return environment_variable("SGE_ROOT").empty() ? "" : environment_variable("JOB_ID");
}

}  // namespace

std::string scheduler_job_id(const std::string& otherwise) {
  // Flux comes first, since it often runs inside another scheduler's job.
  for (const std::string& id :
       {environment_variable("FLUX_JOB_ID"), slurm_id(), environment_variable("PBS_JOBID"),
        environment_variable("LSB_JOBID"), grid_engine_id()}) {
    if (!id.empty()) return id;
  }
  return otherwise;
}

std::string utc_now() { return fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr))); }

}  // namespace candor
