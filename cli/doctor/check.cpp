#include "cli/doctor/check.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "diag/report.h"

namespace candor::cli::doctor {

Check fact(std::string name, const std::string& text, Level level) {
  return {.name = std::move(name), .level = level, .text = text, .trait = text};
}

Check fault(std::string name, const Failure& failure, Level level) {
  const Report report = make_report(failure, 0, "", "");
  Check check =
      fact(std::move(name), failure.summary.empty() ? report.cause : failure.summary, level);
  if (!failure.summary.empty()) check.details.push_back("cause: " + report.cause);
  if (!failure.step.empty()) check.details.push_back("step: " + report.step);
  if (!failure.checked.empty()) check.details.push_back("found: " + failure.checked);
  check.code = report.code;
  check.fix = report.fix;
  return check;
}

Level worst(const Checks& checks) {
  return checks.empty() ? Level::ok : std::ranges::max_element(checks, {}, &Check::level)->level;
}

std::string_view level_name(Level level) {
  constexpr std::array<std::string_view, 4> names{"ok", "note", "warning", "error"};
  return names.at(static_cast<size_t>(level));
}

std::string listed(const Words& words) { return fmt::to_string(fmt::join(words, ", ")); }

void shorten(Words& lines, size_t most) {
  if (lines.size() <= most + 1) return;
  lines[most] = fmt::format("and {} more", lines.size() - most);
  lines.resize(most + 1);
}

}  // namespace candor::cli::doctor
