// Folds the checks of a job's hosts into a few findings.
#pragma once

#include "cli/doctor/check.h"

namespace candor::cli::doctor {

// Each warning or error once, with the hosts that have it.
Checks shared_faults(const std::vector<Host>& hosts);

// For each check in which hosts differ, what most have and what the others have.
Checks differences(const std::vector<Host>& hosts);

}  // namespace candor::cli::doctor
