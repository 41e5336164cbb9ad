// The five failures that users reported against other MPI libraries.
#include "tests/job/simulated.h"

namespace candor {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

TEST(SimulatedFounding, ScifCardsThatCannotReachEachOtherUseTcpAndNobodyElseDoes) {
  const Simulation outcome = simulate("scif-cards", exchange(24));
  EXPECT_TRUE(passed(outcome, {"warning[path-failed]"}));
  EXPECT_EQ(outcome.lines("over tcp").size(), 2 * 8);
  EXPECT_EQ(outcome.lines("over verbs: scif0:1").size(), 2 * 16);
  EXPECT_THAT(
      outcome.output,
      ContainsRegex("step: +ibv_modify_qp\\(0x[0-9a-f]+ to RTR, .*mtu=4096, dlid=100[12].*dgid="));
  EXPECT_THAT(outcome.output,
              ContainsRegex("peer: +rank [0-9]+ on node1-mic[01], by scif0:1 \\(SCIF node [12], "
                            "LID 100[12]\\) to scif0:1 \\(SCIF node [12]"));
  EXPECT_THAT(outcome.output, HasSubstr("Invalid argument (errno 22)"));
}

TEST(SimulatedFounding, AStaleKeyIsOneReportWithBothHalvesAndTheTransferIsRedone) {
  const Simulation outcome = simulate("stale-key", exchange());
  EXPECT_TRUE(passed_on_rdma(outcome, {"warning[remote-access]"}));
  EXPECT_THAT(outcome.output, ContainsRegex("during: rank [01]'s (receive|send) of 4857680 bytes"));
  EXPECT_THAT(outcome.output,
              ContainsRegex("step: +a read of 0x[0-9a-f]+\\+[0-9]+ with key 0x[0-9a-f]+ "
                            ".*status 10 .*vendor code 0x88"));
  // The event can reach the peer after its own read has been flushed.
  EXPECT_THAT(outcome.output, ContainsRegex("peer: +rank [01] on node[12]: .*(event 3|status 5)"));
  EXPECT_THAT(outcome.output, ContainsRegex("found: +at rank [01], key 0x[0-9a-f]+ is live"));
}

TEST(SimulatedFounding, NoStackIsOneWarningAndSilentIfTcpIsChosen) {
  const Simulation outcome = simulate("no-stack", exchange(4));
  EXPECT_TRUE(passed_on_tcp(outcome, {"warning[no-rdma]"}));
  EXPECT_THAT(outcome.output, HasSubstr("ranks 0-3 on node[1-2]\n"));
  EXPECT_THAT(outcome.output, HasSubstr("/sys/class/infiniband_verbs is absent"));
  EXPECT_TRUE(passed_on_tcp(simulate("no-stack", exchange(4, {{"CANDOR_LINK", "tcp"}})), {}));
}

TEST(SimulatedFounding, RoceOnlyJustWorks) {
  const Simulation outcome = simulate("roce-only", exchange(4, {{"CANDOR_LOG", "warn"}}));
  EXPECT_TRUE(passed_on_rdma(outcome));
  EXPECT_THAT(outcome.lines("candor"), testing::IsEmpty());
}

TEST(SimulatedFounding, ASmallTableIsKeptToAndItsFixComputed) {
  for (const auto& [job, check] :
       {std::pair{exchange(4), &passed_on_rdma}, {Job{{"crowd"}}, &crowd_passed}}) {
    const Simulation outcome = simulate("small-mtt", job);
    EXPECT_TRUE(check(outcome, {"warning[mtt-small]"}));
    EXPECT_THAT(outcome.output, HasSubstr("only 8 MiB of this host's 64 GiB can be registered"));
    EXPECT_THAT(outcome.output,
                ContainsRegex("during: rank [0-3]'s [a-z]+ of [0-9]+ bytes .*MPI_COMM_WORLD"));
    EXPECT_THAT(outcome.output, HasSubstr("options mlx4_core log_num_mtt=25"));
    EXPECT_EQ(outcome.counted.at("refused_registrations"), 0);
  }
}

TEST(SimulatedFounding, SixteenRanksAHostShareATableOfTheReportedSize) {
  const Simulation outcome = simulate(
      R"({"hosts": [{"names": ["a", "b", "c", "d"], "modules": {"mlx4_core": {"log_num_mtt": 16, "log_mtts_per_seg": 0}},
                     "devices": [{"name": "mlx4_0", "driver": "mlx4_core"}]}]})",
      exchange(64, {{"CANDOR_LOG", "warn"}}));
  EXPECT_TRUE(passed_on_rdma(outcome, {"warning[mtt-small]"}));
  EXPECT_THAT(outcome.output, HasSubstr("shared by all 16 ranks"));
  EXPECT_LE(outcome.lines("").size(), 14 + 2) << outcome;  // the scenario's line, and the status
  EXPECT_EQ(outcome.counted.at("refused_registrations"), 0);
}

}  // namespace
}  // namespace candor
