#include "cli/bench/run.h"

#include <unistd.h>

#include <cstdio>

#include "cli/bench/plot.h"
#include "cli/bench/prepare.h"
#include "cli/bench/report.h"
#include "cli/bench/rounds.h"
#include "cli/bench/saved_run.h"

namespace candor::cli::bench {
namespace {

// Other hosts are likelier to share the current folder than the temporary one.
Result<fs::path> parent_of_programs(const Options& options, const Placement& placement) {
  if (options.work_dir == "") return fail("--work-dir is empty");
  std::error_code error;
  fs::path folder = options.work_dir.value_or(".");
  if (!options.work_dir && placement.is_here()) folder = fs::temp_directory_path(error);
  if (!error) folder = fs::absolute(folder, error);
  if (!error) return folder.lexically_normal();
  return fail("found no folder to build in ({}); name one with --work-dir", error.message());
}

Result<void> check_files(const Options& options, const std::vector<Case>& cases) {
  for (const auto& file : {options.save, options.plot}) {
    if (!file) continue;
    const fs::path folder = fs::path(*file).parent_path() / ".";
    if (file->empty() || is_folder(*file) || access(folder.c_str(), W_OK) != 0)
      return fail("cannot write a file named '{}'", *file);
  }
  return options.plot ? check_plot(cases, *options.plot) : Result<void>();
}

Result<Contest> hold_contest(const Options& options, const fs::path& prefix) {
  auto cases = select_cases(split_list(options.cases), options.wide);
  CANDOR_TRY(cases);
  // A launcher starts only two ranks.
  if (options.launcher)
    std::erase_if(*cases, [](const Case& each) { return each.job() == Case::Job::crowded; });
  if (cases->empty()) return fail("the crowd cases cannot run with --launcher");
  // Not to learn of it after an hour of measuring.
  CANDOR_TRY(check_files(options, *cases));
  const auto placement = choose_placement(options, has_active_rdma_port());
  CANDOR_TRY(placement);
  const auto parent = parent_of_programs(options, *placement);
  CANDOR_TRY(parent);

  std::optional<ScratchFolder> scratch;
  if (!options.work_dir) {
    auto created = ScratchFolder::create_in(*parent);
    if (!created) return fail("{}; name another with --work-dir", created.error());
    scratch.emplace(std::move(*created));
  }

  Progress progress(stderr);
  const auto sides = prepare_sides(prefix, options.against, *placement,
                                   scratch ? scratch->path() : *parent, progress);
  CANDOR_TRY(sides);
  Contest contest{options.schedule, placement->link, *cases, *sides};
  CANDOR_TRY(run_rounds(contest, progress));
  return contest;
}

Result<ExitStatus> compare_files(const Words& files, bool json) {
  const auto before = load_run(files.front());
  CANDOR_TRY(before);
  const auto after = load_run(files.back());
  CANDOR_TRY(after);
  const auto report = change_report(*before, *after, json);
  CANDOR_TRY(report);
  std::fputs(report->c_str(), stdout);
  return ExitStatus::success;
}

}  // namespace

Result<ExitStatus> run(const Options& options, const Invocation& invocation) {
  if (!options.compare.empty()) return compare_files(options.compare, invocation.json);
  const auto contest =
      options.load ? load_run(*options.load) : hold_contest(options, invocation.prefix);
  CANDOR_TRY(contest);
  std::fputs((invocation.json ? json_report(*contest) : table_report(*contest)).c_str(), stdout);
  if (options.save) {
    CANDOR_TRY(write_file(*options.save, json_report(*contest)));
  }
  if (options.plot) {
    CANDOR_TRY(draw_plot(*contest, *options.plot));
  }
  return contest->sides.front().has_fault() ? ExitStatus::found_a_fault : ExitStatus::success;
}

}  // namespace candor::cli::bench
