// Works out from a census which ranks the others are waiting for.
#pragma once

#include <set>

#include "cli/status/census.h"

namespace candor::cli::status {

// A rank that is not itself blocked.
struct Holdup {
  int rank = 0;
  int waiters = 0;  // directly or through others
};

struct Blame {
  std::vector<Holdup> holdups;  // most waiters first
  std::set<int> deadlocked;     // their waits lead only to each other
  std::vector<int> cycle;       // one among those
  std::vector<std::string> cycle_lines;
};

Blame find_blame(const Census& census);

}  // namespace candor::cli::status
