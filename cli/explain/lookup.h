#pragma once

#include <vector>

#include "cli/result.h"
#include "diag/catalogue.h"

namespace candor::cli::explain {

// The codes that `asked` means: a code, a line of a report, or another library's message.
Result<std::vector<Code>> look_up(std::string_view asked);

}  // namespace candor::cli::explain
