// Ranks that wait for each other get one report, and ranks that merely wait long get none.
#include "tests/job/script.h"

namespace candor {
namespace {

using testing::HasSubstr;

const Environment over_tcp{{"CANDOR_LINK", "tcp"}};
const Environment in_shared_memory{{"MPIR_CVAR_NOLOCAL", "0"}};

void expect_stall(const Outcome& outcome, const Words& facts) {
  expect_error(outcome, "stall", "waiting 1 s, in which none of ");
  for (const std::string& fact : facts) EXPECT_THAT(outcome.output, HasSubstr(fact));
}

TEST(HostStall, ShowsTheCycleWithNearMissesAndWildcards) {
  expect_stall(run(script({"send 1 8 4, recv 1 7", "recv 0 9", "recv any any"}, over_tcp)),
               {"ranks 0-1 on",
                "rank 0 waits in MPI_Recv for a receive from rank 1, tag 7, MPI_COMM_WORLD\n",
                "rank 1 waits in MPI_Recv for a receive from rank 0, tag 9, MPI_COMM_WORLD; near "
                "miss: an unmatched message of 4 bytes from rank 0, tag 8, MPI_COMM_WORLD\n"});
}

TEST(HostStall, NamesSharedMemorySendsByTheirRanksInTheJob) {
  expect_stall(
      run(script({"reverse, send 1 5 1000000", "reverse, ssend 0 6 4", "reverse, recv 2 7"},
                 in_shared_memory)),
      {"rank 0 waits in MPI_Send for a send of 1000000 bytes to rank 1, tag 5, communicator ",
       "rank 1 waits in MPI_Ssend for a send of 4 bytes to rank 2, tag 6, communicator ",
       "rank 2 waits in MPI_Recv for a receive from rank 0, tag 7, communicator "});
}

TEST(HostStall, NamesCollectives) {
  expect_stall(run(script({"barrier", "gather"}, over_tcp)),
               {"rank 0 waits in MPI_Barrier for a receive from rank 1, in MPI_Barrier on "
                "MPI_COMM_WORLD; near miss: an unmatched message of 1 byte from rank 1, in "
                "MPI_Allgather on MPI_COMM_WORLD"});
}

// After a few calls, MPICH's collectives on one host stop sending messages.
TEST(HostStall, NamesACollectiveThatSendsNoMessages) {
  expect_stall(
      run(script({"irecv 1 5, reduce 0.2, reduce 0", "reduce 0.2, recv 0 1"}, in_shared_memory)),
      {"rank 0 waits in MPI_Allreduce\n",
       "rank 1 waits in MPI_Recv for a receive from rank 0, tag 1, MPI_COMM_WORLD\n"});
}

TEST(HostStall, SeesThatARankHasFinishedDespiteAnIdleThread) {
  Job job = script({"thread_idles, recv any 3", ""}, in_shared_memory);
  job.scenario[0] = "threads_script";
  expect_stall(run(job),
               {"rank 0 waits in MPI_Recv for a receive from any rank, tag 3, MPI_COMM_WORLD\n",
                "rank 1 is in MPI_Finalize\n"});
}

TEST(SimulatedStall, FollowsACycleThroughHostsAndSharedMemory) {
  expect_stall(simulate(hosts_a_and_b, script({"irecv 2 1, waitall", "send 0 4 1000000", "probe 3",
                                               "ssend 1 3 8"})),
               {"ranks 0-3 on a,b", "rank 0 waits in MPI_Waitall for a receive from rank 2, tag 1,",
                "rank 2 waits in MPI_Probe for a receive from rank 3, tag 0,",
                "rank 3 waits in MPI_Ssend for a send of 8 bytes to rank 1, tag 3,",
                "rank 1 waits in MPI_Send for a send of 1000000 bytes to rank 0, tag 4,"});
}

TEST(HostStall, IsOnlyAWarningUnlessTheSettingAsks) {
  Job job = script({"recv 1 0", "recv 0 0"}, over_tcp);
  job.environment.erase("CANDOR_STALL_ACTION");
  job.around = {"timeout", "--foreground", "--signal=KILL", "4.5"};
  const Outcome outcome = run(job);
  EXPECT_THAT(outcome.reports(), testing::ElementsAre("warning[stall]")) << outcome;
  EXPECT_THAT(outcome.output, testing::EndsWith("exited with status 137"));
}

// Each of these would be a cycle if rank 0 counted as blocked.
TEST(HostNoStall, WhileARankSleepsComputesOrOnlyPolls) {
  EXPECT_TRUE(passed(run(
      script({"irecv 1 0, sleep 2, compute 2.5, spin 2.5, send 1 0, waitall", "recv 0 0, send 0 0"},
             over_tcp))));
}

TEST(HostNoStall, WhileSharedMemoryWorksWithoutMessages) {
  EXPECT_TRUE(passed(run(script({"reduce 2.5", "reduce 2.5"}, in_shared_memory))));
}

TEST(HostNoStall, WhileAnotherThreadIsYetToSend) {
  Job job = script({"thread_sends 2.5 1 0, recv 1 0", "recv 0 0, send 0 0"}, over_tcp);
  job.scenario[0] = "threads_script";
  EXPECT_TRUE(passed(run(job)));
}

using StoppedRank = OnLink;
RUN_ON_BOTH_LINKS(StoppedRank);

// Rank 0 has spoken to the stopped rank, and rank 2 has not.
TEST_P(StoppedRank, IsNeitherDeadNorStalledAndTheJobFinishes) {
  EXPECT_TRUE(passed(launch(script(
      {"ssend 1 0, send 1 1 20000000, recv 1 2",
       "recv 0 0, run (sleep 3.5; kill -CONT $PPID) &, stop, recv 0 1 20000000, recv 2 1, send 0 2",
       "sleep 0.5, ssend 1 1"}))));
}

TEST(SimulatedSilence, OfTheControlPortIsAWarningAndTheJobGoesOn) {
  const std::string rule = " dport 5000 prohibit";
  const Outcome outcome = simulate(
      hosts_a_and_b,
      script({"ssend 1 0, run ip rule add" + rule + ", recv 1 7, run ip rule delete" + rule,
              "recv 0 0, sleep 4, send 0 7"},
             {{"CANDOR_PORT_RANGE", "5000:5000"}}));
  EXPECT_TRUE(passed(outcome, {"warning[peer-silent]"}));
  for (const char* fact : {"rank 0's receive from rank 1, tag 7, MPI_COMM_WORLD", "rank 1 on b",
                           "192.0.2.2 (connect: Permission denied", "still waiting"}) {
    EXPECT_THAT(outcome.output, HasSubstr(fact));
  }
}

}  // namespace
}  // namespace candor
