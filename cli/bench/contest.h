#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/bench/cases.h"
#include "cli/bench/options.h"
#include "cli/bench/placement.h"
#include "cli/bench/records.h"
#include "cli/bench/stack.h"
#include "cli/spawn.h"

namespace candor::cli::bench {

// Why a side has no result in a case.
struct Loss {
  enum class Kind { hung, failed, wrong_payload };
  Kind kind;
  std::string detail;
};

constexpr std::string_view name_of(Loss::Kind kind) {
  if (kind == Loss::Kind::wrong_payload) return "corrupt";
  return kind == Loss::Kind::hung ? "hung" : "failed";
}

// One side's results in one case.
struct Outcome {
  std::vector<Sample> samples;
  std::optional<Loss> loss;
};

// One contender: how to run it, and how it has done.
struct Side {
  Identity identity;
  fs::path prefix;
  Command command;        // Ends with the program.
  Command crowd_command;  // The same, with more ranks.
  Words ranks;            // Where they last ran.
  std::map<std::string, Outcome> outcomes;
  std::vector<Footprint> footprints;
  std::optional<Loss> shutdown_fault;  // After its last case, so it cost no result.

  bool has_fault() const {
    for (const auto& [name, outcome] : outcomes) {
      if (outcome.loss) return true;
    }
    return shutdown_fault.has_value();
  }
};

struct Contest {
  Schedule schedule;
  std::optional<Link> link;
  std::vector<Case> cases;
  std::vector<Side> sides;  // Candor first, then its peers.
  std::string candor_version = CANDOR_VERSION;
};

}  // namespace candor::cli::bench
