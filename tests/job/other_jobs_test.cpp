#include "tests/job/simulated.h"

namespace candor {
namespace {

TEST(HostOtherJobs, CanBeSpawnedByAJobThatHadNoPort) {
  EXPECT_TRUE(passed(simulate(R"({"hosts": [{"names": ["a"], "rdma_stack": false}]})",
                              {{"spawn"}, 3, {{"CANDOR_LINK", "tcp"}}})));
}

TEST(HostOtherJobs, CanBeLookedUpWhileAnotherThreadConnects) {
  EXPECT_TRUE(passed(run_on("tcp", {{"threads_share_pmi"}, 12})));
}

TEST(SimulatedOtherJobs, AreSpawnedAndReachedByRdma) {
  const Simulation outcome = simulate("infiniband", {{"spawn"}, 3});
  EXPECT_TRUE(passed(outcome));
  EXPECT_GE(outcome.counted.at("read_bytes"), 12 * 100'000);
}

TEST(SimulatedOtherJobs, ThatWereStartedApartMeetAtAPort) {
  const ScratchFolder folder;
  const Outcome outcome =
      run(Words{CHECKOUT "/scripts/simulate", "--build", BUILD_DIR, "infiniband", "sh", "-c", R"(
      "$0" -hosts node1 -n 2 "$1" accept_a_job "$2" &
      "$0" -hosts node2,node3 -n 3 "$1" connect_to_a_job "$2" && wait $!)",
                bin + "mpiexec", SCENARIOS, folder.path},
          {{"CANDOR_LINK", "verbs"}});
  EXPECT_TRUE(outcome.succeeded && outcome.lines("scenario passed").size() == 2) << outcome;
  EXPECT_THAT(outcome.reports(), testing::IsEmpty());
}

TEST(GuestOtherJobs, AreSpawned) { EXPECT_TRUE(passed(run_on("verbs", {{"spawn"}}))); }

TEST(HostAborts, OfASubcommunicatorEndOnlyItsRanks) {
  for (const char* cliques : {"1", "2", "6"}) {
    const Outcome outcome = run_on(
        "tcp", {{"abort_a_half"},
                6,
                {{"MPIR_CVAR_NUM_CLIQUES", cliques}, {"MPIR_CVAR_NO_COLLECTIVE_FINALIZE", "1"}},
                {"-disable-auto-cleanup"}});
    EXPECT_EQ(outcome.lines("scenario passed").size(), 1) << outcome;
    EXPECT_THAT(outcome.output, testing::EndsWith("exited with status 42"));
    EXPECT_THAT(outcome.reports(), testing::IsEmpty()) << outcome;
  }
}

}  // namespace
}  // namespace candor
