#pragma once

#include <exception>

namespace candor {

// Only libraries throw, and nearly always for lack of memory, so this allocates nothing. What was
// interrupted cannot be undone, and the caller must end the process. Returns the report's summary.
const char* print_report_of(const std::exception& error);

}  // namespace candor
