// The MPI program that `candor doctor` becomes under a launcher.
#include <fmt/ranges.h>

#include <mpi.h>
#include <unistd.h>

#include <thread>

#include "cli/doctor/encoding.h"
#include "cli/doctor/examine.h"
#include "cli/doctor/job/roles.h"
#include "cli/doctor/launch.h"
#include "cli/doctor/pairs.h"
#include "cli/doctor/text_report.h"
#include "cli/files.h"
#include "connmgr/card.h"
#include "netmod/launcher.h"

namespace candor::cli::doctor {
namespace {

// The hosts' checks have seen the settings as they were. These changes let the job start in spite
// of what was found, and keep the transport from saying it again.
void soften(const LoadedSettings& loaded) {
  for (const SettingSpec& spec : setting_specs()) {
    const auto given = loaded.given_for(spec);
    if (Settings scratch; given && !spec.parse(given->text, scratch))
      setenv(std::string(spec.name).c_str(), "", 1);
  }
  if (loaded.values.link == LinkChoice::verbs) setenv("CANDOR_LINK", "auto", 1);
  setenv("CANDOR_SINGLETONS", "allow", 1);
  setenv("CANDOR_STALL_SECONDS", "0", 1);
  const std::string muted =
      fmt::format("bad-setting,memlock-low,mtt-small,no-rdma,no-subnet-manager,port-down,{}",
                  fmt::join(loaded.values.mute, ","));
  setenv("CANDOR_MUTE", muted.c_str(), 1);
}

Host examine(const fs::path& prefix, const Launch& launch, Seconds limit) {
  if (launch.task == 0) std::fputs("checking each host\n", stderr);
  const auto host = examine_host(prefix / "bin/candor", launch.tasks_on_host, limit);
  if (host) return *host;
  return {connmgr::host_name(), launch.tasks_on_host, {fact("doctor", host.error(), Level::error)}};
}

ExitStatus print(const Diagnosis& diagnosis, bool json) {
  fmt::print("{}", json ? as_json(diagnosis) : as_text(diagnosis));
  return std::fflush(stdout) == 0 ? exit_status(diagnosis) : ExitStatus::could_not_run;
}

// MPI_Finalize would wait for ranks that cannot come.
void end_job_after(Seconds time, ExitStatus status) {
  std::this_thread::sleep_for(time);
  MPI_Abort(MPI_COMM_WORLD, static_cast<int>(status));
}

ExitStatus run(const fs::path& prefix, bool json, Job job) {
  const Launch launch = read_launch();
  const bool is_member = launch.first_on_host || launch.task == 0;
  const Host own = is_member ? examine(prefix, launch, job.limit) : Host();
  const LoadedSettings loaded = load_settings(site_file(prefix), environ);
  soften(loaded);
  MPI_Init(nullptr, nullptr);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_rank(MPI_COMM_WORLD, &job.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &job.ranks);

  Mail mail;
  ExitStatus status = ExitStatus::success;
  if (const auto mismatch = find_launcher_mismatch(environ, job.ranks, loaded.values)) {
    if (mismatch->speaks)
      status = print(
          {.hosts = {own}, .findings = {fault("launcher", mismatch->failure, Level::error)}}, json);
  } else if (job.ranks == 1) {
    if (is_member) status = print({.hosts = {own}}, json);
  } else if (job.rank == 0) {
    const Survey survey = coordinate(job, mail, own);
    status = print(survey.diagnosis, json);
    // The launcher gets a moment to pass the output on.
    if (!survey.orderly) end_job_after(Seconds(1), status);
  } else if (is_member && !take_part(job, mail, own)) {
    // Ending now would end rank 0, which may have every round still to go.
    const auto rounds = static_cast<double>(std::max(job.peers, most_hosts_in_matrix) + 1);
    end_job_after(2 * rounds * (job.limit + grace), ExitStatus::found_a_fault);
  }
  MPI_Finalize();
  return status;
}

}  // namespace
}  // namespace candor::cli::doctor

int main(int argc, char** argv) {
  using namespace candor::cli;
  try {
    const auto executable = own_executable();
    if (argc == 4 && executable) {
      const doctor::Job job{.limit = Seconds(std::stoi(argv[2])), .peers = std::stoul(argv[3])};
      return static_cast<int>(doctor::run(executable->parent_path().parent_path().parent_path(),
                                          argv[1] == std::string_view("json"), job));
    }
    std::fputs("This is a part of 'candor doctor'; run that under mpiexec or srun.\n", stderr);
  } catch (const std::exception& error) {  // Only libraries throw.
    std::fprintf(stderr, "candor doctor: %s\n", error.what());
  }
  return static_cast<int>(ExitStatus::could_not_run);
}
