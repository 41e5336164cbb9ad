// Jobs whose ranks follow a script; tests/mpi/waits.cpp lists the steps.
#pragma once

#include <fmt/ranges.h>

#include "tests/job/simulated.h"

namespace candor {

// A line for each rank. A second of standstill is a stall, which ends the job.
inline Job script(const Words& lines, Environment environment = {}) {
  environment.insert({{"CANDOR_STALL_SECONDS", "1"}, {"CANDOR_STALL_ACTION", "abort"}});
  return {{"script", fmt::format("{}\n", fmt::join(lines, "\n"))},
          static_cast<int>(lines.size()),
          environment};
}

// Even ranks are on a, and odd ones on b.
inline const std::string hosts_a_and_b =
    R"({"hosts": [{"names": ["a", "b"], "devices": [{"name": "mlx5_0"}]}]})";

}  // namespace candor
