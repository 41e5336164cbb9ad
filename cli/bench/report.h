#pragma once

#include <string>

#include "cli/bench/contest.h"

namespace candor::cli::bench {

// Rises when a field is removed or changes its meaning, and not when one is added.
constexpr int format_version = 1;

// A finished contest, for people.
std::string table_report(const Contest& contest);

// The same for programs, with every sample.
std::string json_report(const Contest& contest);

// How Candor's times and ratios differ in the cases that two contests share.
Result<std::string> change_report(const Contest& before, const Contest& after, bool json);

// Three significant figures, and never an exponent.
std::string format_figure(double figure);

}  // namespace candor::cli::bench
