// Which pairs of a job's hosts to measure, and what the measurements mean.
#pragma once

#include "cli/doctor/diagnosis.h"

namespace candor::cli::doctor {

// Up to this many hosts, every pair is measured and shown.
inline constexpr size_t most_hosts_in_matrix = 16;

// No host is in two pairs of a round, and no pair is in two rounds. There are at most
// `most_rounds`.
using Round = std::vector<Pair>;
std::vector<Round> plan_rounds(size_t hosts, size_t most_rounds);

// Marks each pair's outliers, and returns what is to be said of them.
Checks judge_pairs(const std::vector<Host>& hosts, std::vector<Pair>& pairs);

}  // namespace candor::cli::doctor
