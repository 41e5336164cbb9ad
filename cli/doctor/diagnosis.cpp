#include "cli/doctor/diagnosis.h"

namespace candor::cli::doctor {

Level worst(const Diagnosis& diagnosis) {
  Level level = worst(diagnosis.findings);
  for (const Host& host : diagnosis.hosts) level = std::max(level, worst(host.checks));
  return level;
}

std::string_view verdict_name(const Diagnosis& diagnosis) {
  const Level level = worst(diagnosis);
  if (level == Level::error) return "broken";
  return level == Level::warning ? "degraded" : "healthy";
}

ExitStatus exit_status(const Diagnosis& diagnosis) {
  return worst(diagnosis) >= Level::warning ? ExitStatus::found_a_fault : ExitStatus::success;
}

}  // namespace candor::cli::doctor
