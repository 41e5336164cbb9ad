#pragma once

#include <string>
#include <vector>

#include "cli/result.h"
#include "cli/words.h"

namespace candor::cli::bench {

struct Case {
  // Cases share a job only if they need the same kind.
  enum class Job { plain, threaded, crowded };

  std::string family() const { return name.substr(0, name.find('-')); }
  Job job() const {
    return family() == "threads" ? Job::threaded : family() == "crowd" ? Job::crowded : Job::plain;
  }

  std::string name;
  std::string unit;
  std::string description;
  int bytes = 0;
};

const std::vector<Case>& headline_cases();
// The headline cases, and then the rest.
const std::vector<Case>& wide_cases();

// The cases that match any of the names or globs, in their usual order.
Result<std::vector<Case>> select_cases(const Words& patterns, bool wide = false);

}  // namespace candor::cli::bench
