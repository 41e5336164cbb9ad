#include <chrono>

#include "tests/job/job.h"

namespace candor {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

// Starts three tasks as a launcher without PMI would, and numbers them in `variable`.
Outcome start_tasks(const std::string& variable, const Environment& environment) {
  const char* script = R"(for task in 0 1 2; do
      (env "$1=$task" "$2" nothing || echo "task $task failed") & done; wait)";
  return run(Words{"sh", "-c", script, "sh", variable, SCENARIOS}, environment);
}

void expect_mismatch(const Outcome& outcome, size_t failures, const std::string& fix) {
  EXPECT_THAT(outcome.reports(), ElementsAre("error[launcher-mismatch]")) << outcome;
  EXPECT_THAT(outcome.lines("  fix: "), ElementsAre(HasSubstr(fix)));
  EXPECT_THAT(outcome.lines("scenario passed"), SizeIs(3 - failures));
  for (size_t task = 3 - failures; task < 3; ++task)
    EXPECT_THAT(outcome.output, HasSubstr("task " + std::to_string(task) + " failed"));
}

TEST(HostLauncher, SrunWithoutPmiIsOneError) {
  expect_mismatch(start_tasks("SLURM_PROCID", {{"SLURM_STEP_NUM_TASKS", "3"}}), 3,
                  "'srun --mpi=pmi2'");
}

TEST(HostLauncher, OpenMpisLauncherIsOneErrorEvenInsideAStep) {
  const Environment environment{
      {"OMPI_COMM_WORLD_SIZE", "3"}, {"SLURM_STEP_NUM_TASKS", "2"}, {"SLURM_PROCID", "1"}};
  expect_mismatch(start_tasks("OMPI_COMM_WORLD_RANK", environment), 3, "'mpiexec -n 3'");
}

TEST(HostLauncher, PmixAloneFailsTheTasksThatCanTell) {
  expect_mismatch(start_tasks("PMIX_RANK", {}), 2, "-DCANDOR_PMIX=");
}

TEST(HostLauncher, OneRankOnPurposeIsSilent) {
  const Environment step{{"SLURM_STEP_NUM_TASKS", "3"}, {"SLURM_PROCID", "0"}};
  EXPECT_TRUE(passed(run(Job{{"nothing"}, 1, step})));
  for (const Environment& environment :
       std::vector<Environment>{{{"SLURM_NTASKS", "3"}, {"SLURM_PROCID", "0"}},
                                {{"SLURM_NTASKS", "3"}, {"SLURM_STEP_NUM_TASKS", "1"}},
                                {{"SLURM_STEP_NUM_TASKS", "3"}, {"SLURM_PTY_PORT", "4000"}},
                                {{"SLURM_STEP_NUM_TASKS", "3"}, {"OMPI_COMM_WORLD_SIZE", "1"}},
                                {{"SLURM_STEP_NUM_TASKS", "3"}, {"CANDOR_SINGLETONS", "allow"}},
                                {{"SLURM_STEP_NUM_TASKS", "many"}}}) {
    EXPECT_TRUE(passed(run(Words{SCENARIOS, "nothing"}, environment)));
  }
}

// Three ranks, placed by the parameter. Each name is a proxy of its own on this machine.
class HostGrace : public testing::TestWithParam<const char*> {
 protected:
  static constexpr auto short_of_the_grace = 3500ms;

  Outcome launch(const Words& scenario, const std::string& before = ":") {
    const auto start = std::chrono::steady_clock::now();
    Outcome outcome = run(Job{scenario,
                              3,
                              {{"CANDOR_LINK", "tcp"}},
                              {"-launcher", "fork", "-hosts", GetParam(), "-localhost", "127.0.0.1",
                               "sh", "-c", before + R"(; exec "$@")", "sh"}});
    took = std::chrono::steady_clock::now() - start;
    EXPECT_LT(took, 15s);
    return outcome;
  }

  std::chrono::steady_clock::duration took{};
};

INSTANTIATE_TEST_SUITE_P(Host, HostGrace,
                         testing::Values("127.0.0.1:3", "127.0.0.1:1,127.0.0.2:1,127.0.0.3:1"));

TEST_P(HostGrace, SurvivorsAreKilledOnlyAfterIt) {
  const Outcome outcome = launch({"one_rank_leaves", "killed"});
  EXPECT_THAT(outcome.lines("survived"), SizeIs(2));
  EXPECT_THAT(outcome.lines("BAD TERMINATION"), SizeIs(1));
  EXPECT_THAT(outcome.output, EndsWith("exited with status 15"));
  EXPECT_GT(took, 4s);
}

TEST_P(HostGrace, EndsWhenTheSurvivorsExit) {
  const Outcome outcome = launch({"one_rank_leaves", "fails exit"});
  EXPECT_THAT(outcome.lines("survived"), SizeIs(2));
  EXPECT_THAT(outcome.output, EndsWith("exited with status 3"));
  EXPECT_LT(took, short_of_the_grace);
}

TEST_P(HostGrace, EndsAtAnAbortThatDoesNotMaskTheDeath) {
  EXPECT_THAT(launch({"one_rank_leaves", "killed abort"}).output, EndsWith("with status 15"));
  EXPECT_LT(took, short_of_the_grace);
  EXPECT_THAT(launch({"one_rank_leaves", "abort"}).output, EndsWith("with status 42"));
}

TEST_P(HostGrace, IsNotGivenAfterAnAbort) {
  const Outcome outcome = launch({"one_rank_leaves", "gives-up"});
  EXPECT_THAT(outcome.lines("survived"), IsEmpty());
  EXPECT_THAT(outcome.output, EndsWith("exited with status 5"));
}

TEST_P(HostGrace, EndsAWaitInFinalizeWithAFailure) {
  EXPECT_THAT(launch({"one_rank_leaves", "finalize"}).output, EndsWith("exited with status 1"));
}

TEST_P(HostGrace, EndsAWaitInInitForARankThatNeverCame) {
  EXPECT_THAT(launch({"nothing"}, "[ $PMI_RANK != 1 ] || exit 7").output,
              EndsWith("with status 7"));
}

TEST_P(HostGrace, LeavesOtherProgramsAlone) {
  const Outcome outcome = launch({}, "[ $PMI_RANK != 1 ] || exit 7; sleep 1; exec echo survived");
  EXPECT_THAT(outcome.lines("survived"), SizeIs(2));
  EXPECT_THAT(outcome.output, EndsWith("exited with status 7"));
}

// Speaks PMI-1 by hand, as MPIDI_CANDOR_launcher_lost does through MPICH.
TEST_P(HostGrace, ListsTheDeadForTheSurvivors) {
  const char* script = R"sh(exec bash -c '
      ask() { echo "cmd=$*" >&$PMI_FD; read -r -u $PMI_FD answer; }
      ask init pmi_version=1 pmi_subversion=1
      [ $PMI_RANK != 1 ] || exit 3
      ask get_my_kvsname
      space=$(grep -o "kvsname=[^ ]*" <<<"$answer")
      sleep 1
      ask get $space key=PMI_dead_processes
      echo "$answer"
      ask finalize')sh";
  EXPECT_THAT(launch({}, script).lines("value=1 "), SizeIs(2));
}

}  // namespace
}  // namespace candor
