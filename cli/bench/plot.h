// Latency, message rate and bandwidth against size, for all sides in one picture.
#pragma once

#include "cli/bench/contest.h"

namespace candor::cli::bench {

// Whether draw_plot() could work, once these cases are measured.
Result<void> check_plot(const std::vector<Case>& cases, const fs::path& file);
Result<void> draw_plot(const Contest& contest, const fs::path& file);

}  // namespace candor::cli::bench
