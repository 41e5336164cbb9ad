#include "connmgr/status/process.h"

#include <fmt/format.h>

#include "diag/system_facts.h"

namespace candor::connmgr {

std::string process_field(int pid, const std::string& name) {
  return kernel_value(fmt::format("/proc/{}/status", pid), name + ":");
}

Process look_up_process(int pid) {
  const std::string state = process_field(pid, "State");  // such as "T (stopped)"
  const size_t open = state.find('(');
  return {pid, open == std::string::npos ? "" : state.substr(open + 1, state.size() - open - 2)};
}

}  // namespace candor::connmgr
