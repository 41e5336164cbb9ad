#pragma once

#include <filesystem>

#include "cli/doctor/check.h"
#include "cli/process.h"

namespace candor::cli::doctor {

// Runs each probe in a process of its own, since a driver or a library may crash or hang. That
// costs only the rest of that probe's checks, and is itself a finding.
Result<Host> examine_host(const std::filesystem::path& candor, int ranks, Seconds limit);

}  // namespace candor::cli::doctor
