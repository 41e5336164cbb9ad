#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "cli/result.h"
#include "cli/spawn.h"

namespace candor::cli {

using Seconds = std::chrono::duration<double>;

struct Ending {
  enum class Kind { succeeded, failed, timed_out };
  Kind kind;
  std::string description;  // Such as "exited with status 3".
  std::optional<int> exit_status;
};

// Takes a line of output, and says whether it shows progress, which restarts the time limit.
using LineHandler = std::function<bool(std::string_view)>;

// Runs a command until it ends or makes no progress for `limit`. Either way, nothing that it
// started on this host is left running. Fails if it can't start, or if this process is interrupted.
Result<Ending> supervise(const Command& command, Seconds limit, const LineHandler& handle_line);

// The output of a command that has to succeed.
Result<std::string> output_of(const Command& command, Seconds limit);

}  // namespace candor::cli
