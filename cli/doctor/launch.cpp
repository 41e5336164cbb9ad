#include "cli/doctor/launch.h"

#include <cstdlib>

#include "cli/words.h"
#include "diag/system_facts.h"
#include "diag/text.h"

namespace candor::cli::doctor {
namespace {

// The first that is set. Hydra's names go first, since it may itself run under srun.
int number_in(std::initializer_list<const char*> names, int otherwise) {
  for (const char* name : names) {
    if (const auto number = parse_int(environment_variable(name))) return *number;
  }
  return otherwise;
}

}  // namespace

Launch read_launch() {
  // PMIx does not say how many tasks there are.
  const int tasks = number_in({"PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"}, 0);
  Launch launch{
      .is_job = tasks > 1 || (tasks == 0 && std::getenv("PMIX_RANK") != nullptr),
      .task = number_in({"PMI_RANK", "OMPI_COMM_WORLD_RANK", "SLURM_PROCID", "PMIX_RANK"}, 0)};
  const char* slurm_tasks_here = std::getenv("SLURM_GTIDS");
  const int here = number_in(
      {"MPI_LOCALNRANKS", "OMPI_COMM_WORLD_LOCAL_SIZE"},
      slurm_tasks_here == nullptr ? 0 : static_cast<int>(split_list(slurm_tasks_here).size()));
  if (launch.is_job && here > 0) {
    launch.tasks_on_host = here;
    launch.first_on_host =
        number_in({"MPI_LOCALRANKID", "OMPI_COMM_WORLD_LOCAL_RANK", "SLURM_LOCALID"}, 0) == 0;
  }
  return launch;
}

}  // namespace candor::cli::doctor
