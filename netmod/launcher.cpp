#include "netmod/launcher.h"
#include "diag/text.h"

#include <fmt/format.h>

#include <thread>

namespace candor {
namespace {

class Variables {
 public:
  explicit Variables(const char* const* environment) : environment_(environment) {}

  bool has(std::string_view name) const { return find(name).has_value(); }

  std::optional<int> number(std::string_view name) const {
    return parse_int(find(name).value_or(""));
  }

 private:
  std::optional<std::string_view> find(std::string_view name) const {
    for (const auto* next = environment_; next != nullptr && *next != nullptr; ++next) {
      const std::string_view entry = *next;
      if (entry.starts_with(name) && entry.substr(name.size()).starts_with('='))
        return entry.substr(name.size() + 1);
    }
    return std::nullopt;
  }

  const char* const* environment_;
};

Failure unjoined(const std::string& evidence, std::string cause, std::string_view remedy,
                 SourceLocation location = SourceLocation::here()) {
  return {.code = Code::launcher_mismatch,
          .step = "looking for the launcher's PMI",
          .cause = std::move(cause),
          .fix = fmt::format("(user) {}; to run separate jobs of one rank on purpose, set "
                             "CANDOR_SINGLETONS=allow",
                             remedy),
          .during = "MPI_Init",
          .checked = fmt::format("{}, but neither PMI_FD nor PMI_PORT is set", evidence),
          .location = location};
}

std::optional<LauncherMismatch> under_open_mpi(const Variables& variables, int tasks) {
  if (tasks <= 1) return std::nullopt;
  const int task = variables.number("OMPI_COMM_WORLD_RANK").value_or(0);
  return {{unjoined(fmt::format("OMPI_COMM_WORLD_SIZE={}", tasks),
                    fmt::format("Open MPI's mpirun started {} tasks, and each would run alone as "
                                "rank 0 of 1",
                                tasks),
                    fmt::format("start the program with this install's 'mpiexec -n {}'", tasks)),
           task, task == 0}};
}

std::optional<LauncherMismatch> under_srun(const Variables& variables, int tasks) {
  // With --pty, the step is a shell in which somebody starts one program at a time.
  if (tasks <= 1 || variables.has("SLURM_PTY_PORT")) return std::nullopt;
  const int task = variables.number("SLURM_PROCID").value_or(0);
  const bool pmix = variables.has("PMIX_RANK");
  return {{unjoined(fmt::format("SLURM_STEP_NUM_TASKS={}", tasks),
                    fmt::format("srun started {} tasks with {}, and each would run alone as rank 0 "
                                "of 1",
                                tasks, pmix ? "only PMIx" : "no PMI"),
                    pmix ? "use 'srun --mpi=pmi2', or a Candor built with -DCANDOR_PMIX=PATH"
                         : "use 'srun --mpi=pmi2'"),
           task, task == 0}};
}

// PMIx does not put the number of tasks in the environment, so task 0 cannot know of the others.
std::optional<LauncherMismatch> under_pmix(int task) {
  if (task <= 0) return std::nullopt;
  return {{unjoined(fmt::format("PMIX_RANK={}", task),
                    "the launcher started several tasks with only PMIx, and each would run alone "
                    "as rank 0 of 1",
                    "use this install's mpiexec, or a Candor built with -DCANDOR_PMIX=PATH"),
           task, task == 1}};
}

}  // namespace

std::optional<LauncherMismatch> find_launcher_mismatch(const char* const* environment, int ranks,
                                                       const Settings& settings) {
  const Variables variables(environment);
  if (ranks > 1 || settings.singletons == Singletons::allow) return std::nullopt;
  if (variables.has("PMI_FD") || variables.has("PMI_PORT")) return std::nullopt;
  // Open MPI comes first, since it starts its daemons with srun and their tasks inherit that step.
  if (const auto tasks = variables.number("OMPI_COMM_WORLD_SIZE"))
    return under_open_mpi(variables, *tasks);
  // A batch script has SLURM_NTASKS too, but only srun's tasks have this.
  if (const auto tasks = variables.number("SLURM_STEP_NUM_TASKS")) {
    if (auto found = under_srun(variables, *tasks)) return found;
  }
  return under_pmix(variables.number("PMIX_RANK").value_or(0));
}

std::string announce(const LauncherMismatch& mismatch, Report report, const Log& log) {
  report.first_rank = mismatch.task;
  report.ranks = {mismatch.task};
  if (mismatch.speaks) {
    log.print(report);
  } else {
    // A launcher may kill every task when the first one fails.
    std::this_thread::sleep_for(std::chrono::seconds(1));
  }
  return error_string(report);
}

}  // namespace candor
