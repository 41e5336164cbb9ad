// Asks the kernel about a rank on this host, which works while that rank is stopped.
#pragma once

#include "connmgr/status/rank_state.h"

namespace candor::connmgr {

// A value in /proc/PID/status, or nothing.
std::string process_field(int pid, const std::string& name);

Process look_up_process(int pid);

}  // namespace candor::connmgr
