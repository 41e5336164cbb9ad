#include "diag/system_facts.h"

#include <boost/algorithm/string/trim.hpp>
#include <cstdlib>
#include <fstream>

namespace candor {

std::string kernel_value(const std::filesystem::path& file, std::string_view label) {
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(label)) return boost::trim_copy(line.substr(label.size()));
  }
  return "";
}

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace candor
