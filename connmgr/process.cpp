#include "connmgr/process.h"

#include <fmt/format.h>

#include <fstream>

namespace candor::connmgr {

std::string process_field(int pid, const std::string& name) {
  const std::string label = name + ":\t";
  std::ifstream status(fmt::format("/proc/{}/status", pid));
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(label)) return line.substr(label.size());
  }
  return "";
}

Process look_up_process(int pid) {
  const std::string state = process_field(pid, "State");  // such as "T (stopped)"
  const size_t open = state.find('(');
  return {pid, open == std::string::npos ? "" : state.substr(open + 1, state.size() - open - 2)};
}

}  // namespace candor::connmgr
