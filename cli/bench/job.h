#pragma once

#include <deque>

#include "cli/bench/contest.h"
#include "cli/progress.h"

namespace candor::cli::bench {

using CaseQueue = std::deque<std::string>;

// Launches a side once, on the queued cases, and records each result or loss in the side as it
// takes the case off the queue. It takes at least one: a job that stops early loses the case that
// it was in, and one that never starts loses them all.
Result<void> run_job(Side& side, Command command, CaseQueue& cases, const Schedule& schedule,
                     Progress& progress);

}  // namespace candor::cli::bench
