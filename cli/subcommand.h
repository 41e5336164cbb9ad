#pragma once

#include <filesystem>
#include <functional>

#include "cli/result.h"

namespace CLI {
class App;
}

namespace candor::cli {

enum class ExitStatus { success = 0, found_a_fault = 1, could_not_run = 2 };

// What every subcommand is told.
struct Invocation {
  std::filesystem::path prefix;  // Of the install that holds this executable.
  bool json = false;
};

inline std::filesystem::path site_file(const std::filesystem::path& prefix) {
  return prefix / "etc/candor.conf";
}

struct Subcommand {
  CLI::App* parser;
  std::function<Result<ExitStatus>(const Invocation&)> run;
};

Subcommand add_bench(CLI::App& app);
Subcommand add_config(CLI::App& app);
Subcommand add_doctor(CLI::App& app);
Subcommand add_explain(CLI::App& app);
Subcommand add_status(CLI::App& app);

}  // namespace candor::cli
