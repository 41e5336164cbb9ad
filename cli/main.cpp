#include <CLI/CLI.hpp>
#include <array>
#include <cstdio>

#include "cli/files.h"
#include "cli/interrupt.h"
#include "cli/subcommand.h"

namespace candor::cli {
namespace {

Result<ExitStatus> run(const Subcommand& subcommand, bool json) {
  const auto executable = own_executable();
  CANDOR_TRY(executable);
  // Ends last, so an interrupted subcommand has cleaned up before the signal takes effect.
  const DeferredInterrupts deferred;
  return subcommand.run({.prefix = executable->parent_path().parent_path(), .json = json});
}

ExitStatus parse_and_run(int argc, char** argv) {
  CLI::App app{"Tools for Candor, an RDMA and TCP transport for MPICH.", "candor"};
  app.set_version_flag("--version", "candor " CANDOR_VERSION);
  app.require_subcommand(0, 1);
  const std::array subcommands{add_bench(app), add_config(app), add_doctor(app), add_explain(app),
                               add_status(app)};

  bool json = false;
  const auto accept_json = [&json](CLI::App& parser) {
    parser.add_flag_callback(
        "--json", [&json] { json = true; }, "Print the result as JSON");
  };
  accept_json(app);
  for (const auto& subcommand : subcommands) accept_json(*subcommand.parser);

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? ExitStatus::success : ExitStatus::could_not_run;
  }

  for (const auto& subcommand : subcommands) {
    if (!subcommand.parser->parsed()) continue;
    const auto status = run(subcommand, json);
    if (!status)
      fmt::print(stderr, "candor {}: {}\n", subcommand.parser->get_name(), status.error());
    return status.value_or(ExitStatus::could_not_run);
  }
  fmt::print(stderr, "{}", app.help());
  return ExitStatus::could_not_run;
}

}  // namespace
}  // namespace candor::cli

int main(int argc, char** argv) {
  try {
    const auto status = candor::cli::parse_and_run(argc, argv);
    if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return static_cast<int>(status);
    std::perror("candor: cannot write the result");
  } catch (const std::exception& error) {  // Only libraries throw.
    std::fprintf(stderr, "candor: %s\n", error.what());
  }
  return static_cast<int>(candor::cli::ExitStatus::could_not_run);
}
