#pragma once

#include "cli/doctor/check.h"
#include "cli/files.h"
#include "cli/process.h"

namespace candor::cli::doctor {

// Which MPI a program or library would load, and how to put the Candor in `prefix` under it.
// The system's loader is asked, so its rules are exact and the program does not run.
Result<Check> examine_binary(const fs::path& file, const fs::path& prefix, Seconds limit);

}  // namespace candor::cli::doctor
