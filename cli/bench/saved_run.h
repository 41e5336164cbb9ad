#pragma once

#include "cli/bench/contest.h"

namespace candor::cli::bench {

// Reads what json_report() wrote, in this release or an earlier one.
Result<Contest> load_run(const fs::path& file);

}  // namespace candor::cli::bench
