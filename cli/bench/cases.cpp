#include "cli/bench/cases.h"

#include <fmt/ranges.h>

#include <fnmatch.h>

#include <algorithm>

namespace candor::cli::bench {
namespace {

bool matches(const std::string& pattern, const Case& candidate) {
  return fnmatch(pattern.c_str(), candidate.name.c_str(), FNM_CASEFOLD) == 0;
}

std::string known_names() {
  Words names;
  for (const Case& each : headline_cases()) names.push_back(each.name);
  return fmt::format("the cases are {}, and --wide adds those that --help lists",
                     fmt::join(names, ", "));
}

}  // namespace

#define CASE(name, pattern, bytes, count, unit, description) {name, unit, description, bytes},

const std::vector<Case>& headline_cases() {
  static const std::vector<Case> cases{
#include "bench/cases.def"
  };
  return cases;
}

const std::vector<Case>& wide_cases() {
  static const std::vector<Case> cases{
#include "bench/cases.def"
#include "bench/wide.def"
  };
  return cases;
}

#undef CASE

Result<std::vector<Case>> select_cases(const Words& patterns, bool wide) {
  const auto& known = wide ? wide_cases() : headline_cases();
  if (patterns.empty()) return fail("--cases is empty; {}", known_names());
  for (const auto& pattern : patterns) {
    if (std::ranges::none_of(known, [&](const Case& each) { return matches(pattern, each); })) {
      return fail("no case matches '{}'; {}", pattern, known_names());
    }
  }
  std::vector<Case> selected;
  std::ranges::copy_if(known, std::back_inserter(selected), [&](const Case& each) {
    return std::ranges::any_of(patterns,
                               [&](const auto& pattern) { return matches(pattern, each); });
  });
  return selected;
}

}  // namespace candor::cli::bench
