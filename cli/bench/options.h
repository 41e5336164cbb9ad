#pragma once

#include <optional>
#include <string>

#include "cli/words.h"

namespace candor::cli::bench {

struct Schedule {
  int rounds = 5;
  double seconds = 0.3;  // Timed, for each case in each turn.
  double timeout = 30;   // How much longer than that a case may take.

  // Warming up and the last batch take the rest of the doubling.
  double case_limit() const { return 2 * seconds + timeout; }
};

inline constexpr Schedule quick_schedule{.rounds = 3, .seconds = 0.1, .timeout = 15};

// The command line, as the user gave it.
struct Options {
  Words against;
  std::string cases = "*";
  bool wide = false;
  std::string link = "auto";
  std::optional<std::string> hosts;
  std::optional<std::string> launcher;
  std::optional<std::string> work_dir;
  std::optional<std::string> save;
  std::optional<std::string> plot;
  std::optional<std::string> load;
  Words compare;
  Schedule schedule;
};

}  // namespace candor::cli::bench
