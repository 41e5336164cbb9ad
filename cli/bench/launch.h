#pragma once

#include "cli/bench/install.h"
#include "cli/bench/placement.h"
#include "cli/bench/stack.h"
#include "cli/spawn.h"

namespace candor::cli::bench {

// The command that starts two ranks of a stack, on the placement's link, but for the program's
// name. Its settings choose a transport and tune nothing.
Command launch_command(Stack stack, const Install& install, const Placement& placement,
                       int ranks = 2);

}  // namespace candor::cli::bench
