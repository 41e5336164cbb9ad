#pragma once

#include <sys/types.h>

#include <map>
#include <string>

#include "cli/result.h"
#include "cli/words.h"

namespace candor::cli {

using Environment = std::map<std::string, std::string>;

struct Command {
  Words words;
  Environment environment;  // Laid over this process's own.
};

// Starts a command without a shell. It reads nothing, and writes both its streams to `output`.
Result<pid_t> spawn(const Command& command, int output);

// Replaces this process with a program, which keeps its descriptors. Returns only why it could not.
std::string become(Words words);

}  // namespace candor::cli
