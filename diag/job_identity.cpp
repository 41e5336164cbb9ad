#include "diag/job_identity.h"

#include <unistd.h>

#include <array>
#include <ctime>

namespace candor {
namespace {

std::string lookup(const char* const* environment, const std::string& name) {
  for (; environment != nullptr && *environment != nullptr; ++environment) {
    if (std::string_view(*environment).starts_with(name + '='))
      return *environment + name.size() + 1;
  }
  return "";
}

// Read once, since the application may change its environment while another thread reports. Never
// destroyed, since that thread may outlive main().
std::string& known_id() {
  static auto* const id = new std::string(scheduler_job_id(environ));
  return *id;
}

}  // namespace

std::string scheduler_job_id(const char* const* environment) {
  // Flux comes first, since it often runs inside another scheduler's job.
  for (const std::string name :
       {"FLUX_JOB_ID", "SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "COBALT_JOBID", "OAR_JOB_ID"}) {
    const std::string id = lookup(environment, name);
    if (id.empty()) continue;
    const std::string step = name == "SLURM_JOB_ID" ? lookup(environment, "SLURM_STEP_ID") : "";
    return step.empty() ? id : std::string(id).append(".").append(step);
  }
  // Grid Engine's name is too common to trust by itself.
  return lookup(environment, "SGE_ROOT").empty() ? "" : lookup(environment, "JOB_ID");
}

std::string job_id() { return known_id(); }

void set_fallback_job_id(const std::string& id) {
  if (known_id().empty()) known_id() = id;
}

std::string this_host() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::string utc_now() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", gmtime_r(&now, &parts))};
}

}  // namespace candor
