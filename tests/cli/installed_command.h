#pragma once

#include <nlohmann/json.hpp>

#include "cli/process.h"
#include "tests/cli/support.h"

namespace candor::cli {

// The command by itself, in an install that has no MPI.
class InstalledCommand : public InFolder {
 protected:
  InstalledCommand() {
    fs::create_directories(at("bin"));
    fs::copy(CANDOR_COMMAND, at("bin"));
  }

  // Both streams, then how it ended.
  std::string candor(Words words, const Environment& environment = {}) const {
    words.insert(words.begin(), at("bin/candor"));
    std::string output;
    const auto ending = supervise({words, environment}, Seconds(120), [&](std::string_view line) {
      output.append(line).append("\n");
      return false;
    });
    return output + ending.value().description;
  }

  std::string printed(const Words& words, const Environment& environment = {}) const {
    const std::string output = candor(words, environment);
    return output.substr(0, output.rfind('\n') + 1);
  }

  nlohmann::json json(Words words, const Environment& environment = {}) const {
    words.emplace_back("--json");
    return nlohmann::json::parse(printed(words, environment));
  }
};

}  // namespace candor::cli
