#include "cli/bench/prepare.h"

#include <boost/algorithm/string.hpp>
#include <sstream>

#include "cli/bench/build.h"
#include "cli/bench/launch.h"
#include "cli/process.h"
#include "diag/system_facts.h"

namespace candor::cli::bench {
namespace {

constexpr Seconds library_query_limit{60};
constexpr int ranks_in_crowd = 32;

Result<std::vector<Install>> find_installs(const fs::path& prefix, const Words& against) {
  const auto own = own_install(prefix);
  CANDOR_TRY(own);
  if (against.empty()) {
    return stock_install(*own).map([&](const Install& stock) { return std::vector{*own, stock}; });
  }
  std::vector installs{*own};
  for (const auto& peer_prefix : against) {
    const auto peer = peer_install(peer_prefix, *own);
    CANDOR_TRY(peer);
    installs.push_back(*peer);
  }
  return installs;
}

Result<std::string> library_version(const fs::path& program) {
  const auto output = output_of({{program, "--library"}, {}}, library_query_limit);
  CANDOR_TRY(output);
  std::istringstream lines(*output);
  for (std::string line; std::getline(lines, line);) {
    if (const auto record = parse<LibraryRecord>(line)) return record->version;
  }
  return fail("'{}' did not name its MPI library{}", program.string(), *output);
}

Result<std::vector<Side>> sides_of(const Install& install, const fs::path& program,
                                   const Placement& placement) {
  const auto version = library_version(program);
  CANDOR_TRY(version);
  std::vector<Side> sides;
  for (const auto& identity : recognise(*version)) {
    Side& side = sides.emplace_back(
        Side{.identity = identity,
             .prefix = install.prefix,
             .command = launch_command(identity.stack, install, placement),
             .crowd_command = launch_command(identity.stack, install, placement, ranks_in_crowd)});
    side.command.words.push_back(program);
    side.crowd_command.words.push_back(program);
  }
  return sides;
}

// The modulefile puts it there, and the other MPIs' programs would load Candor too.
void drop_from_library_path(const fs::path& folder) {
  Words entries;
  boost::split(entries, environment_variable("LD_LIBRARY_PATH"), boost::is_any_of(":"));
  std::error_code unreadable;
  const auto is_folder_itself = [&](const std::string& entry) {
    return fs::equivalent(entry, folder, unreadable);
  };
  if (std::erase_if(entries, is_folder_itself) != 0)
    setenv("LD_LIBRARY_PATH", boost::join(entries, ":").c_str(), 1);
}

void number_repeated_labels(std::vector<Side>& sides) {
  std::map<std::string, int> uses;
  for (auto& side : sides) {
    auto& label = side.identity.label;
    if (const int use = ++uses[label]; use > 1) label += fmt::format("#{}", use);
  }
}

}  // namespace

Result<std::vector<Side>> prepare_sides(const fs::path& prefix, const Words& against,
                                        const Placement& placement, const fs::path& work_dir,
                                        Progress& progress) {
  const auto installs = find_installs(prefix, against);
  CANDOR_TRY(installs);
  drop_from_library_path(prefix / "lib");
  std::vector<Side> sides;
  for (const Install& install : *installs) {
    progress.stage(fmt::format("building for {}", install.prefix.string()));
    const auto more = build_program(install, prefix / "share/candor/bench", work_dir)
                          .and_then([&](const fs::path& program) {
                            return sides_of(install, program, placement);
                          });
    if (!more) return fail("{}: {}", install.prefix.string(), more.error());
    sides.insert(sides.end(), more->begin(), more->end());
  }

  if (against.empty() && sides.back().identity.stack == Stack::candor) {
    return fail(
        "the stock MPI in '{}' loads Candor's library; check LD_PRELOAD and LD_LIBRARY_PATH, or "
        "name "
        "another MPI with --against PREFIX",
        sides.back().prefix.string());
  }
  if (const auto& own = sides.front().identity; own.stack != Stack::candor) {
    progress.note(
        fmt::format("warning: the MPI beside this command is {}, not Candor", own.library));
  }
  number_repeated_labels(sides);
  return sides;
}

}  // namespace candor::cli::bench
