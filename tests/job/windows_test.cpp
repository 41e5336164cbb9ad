#include "tests/job/simulated.h"

namespace candor {
namespace {

using testing::HasSubstr;

using Windows = OnLink;
RUN_ON_BOTH_LINKS(Windows);

TEST_P(Windows, OfEachKindTakePutsAndGetsOfEverySize) {
  EXPECT_TRUE(passed(launch({{"puts_and_gets", "1500000"}, 3})));
}

TEST_P(Windows, AreNotWrittenPastTheirEnd) {
  const Outcome outcome = launch({{"put_past_the_end"}});
  expect_error(outcome, "outside-window", "+1000, and its unit is 1 bytes");
  EXPECT_THAT(outcome.output, HasSubstr("rank 0's put of "));
}

TEST_P(Windows, KeepAtomicsRightBetweenSharedMemoryAndTheNetwork) {
  EXPECT_TRUE(passed(launch({{"count_atomically"}, 4, {{"MPIR_CVAR_NUM_CLIQUES", "2"}}})));
}

TEST(GuestWindows, AreReachedWhileTheirRankComputes) {
  const ScratchFolder folder;
  EXPECT_TRUE(passed(run_on("verbs", {{"access_while_target_computes", folder.path}})));
}

TEST(GuestWindows, NeverKeepAKeyToPagesThatWereDetached) {
  const ScratchFolder folder;
  EXPECT_TRUE(passed(run_on("verbs", {{"attach_new_pages_at_the_same_address", folder.path}})));
}

TEST(GuestWindows, ThatAreLargerThanTheMemlockLimitStillWork) {
  EXPECT_TRUE(passed(run_on("verbs", {{"puts_and_gets", "9000000"}, 2, {}, memlock("8388608")})));
}

TEST(SimulatedWindows, MoveTheirBytesByRdmaWriteAndRead) {
  const Simulation outcome = simulate("infiniband", {{"puts_and_gets", "3000000"}, 4});
  EXPECT_TRUE(passed(outcome));
  EXPECT_EQ(outcome.counted.at("written_bytes"), 4 * 6 * 3000000);
  EXPECT_GE(outcome.counted.at("read_bytes"), 4 * 6 * 3000000);
}

TEST(SimulatedWindows, AreReachedWhileTheirRankComputes) {
  for (const char* scenario :
       {"access_while_target_computes", "attach_new_pages_at_the_same_address"}) {
    const ScratchFolder folder;
    const Simulation outcome = simulate("infiniband", {{scenario, folder.path}});
    EXPECT_TRUE(passed(outcome));
    EXPECT_EQ(outcome.counted.at("written_bytes"), 3 << 20);
  }
}

TEST(SimulatedWindows, StayWithinASmallTable) {
  const Simulation outcome =
      simulate("small-mtt", {{"puts_and_gets", "9000000"}, 2, {{"CANDOR_MUTE", "mtt-small"}}});
  EXPECT_TRUE(passed(outcome));
  EXPECT_EQ(outcome.counted.at("refused_registrations"), 0);
}

TEST(SimulatedWindows, SurviveBrokenConnections) {
  const Simulation outcome = simulate(
      two_hosts(plain, plain, R"(
      {"kind": "qp_fatal", "after": 60, "every": 311, "seed": 1},
      {"kind": "cut_transfer", "min_bytes": 8192, "after": 5, "every": 71, "seed": 2},
      {"kind": "remote_access", "min_bytes": 8192, "after": 7, "every": 53, "seed": 3})"),
      {{"soak_windows", "100"}, 2, {{"CANDOR_LOG", "quiet"}, {"CANDOR_QP_TIMEOUT", "12"}}});
  EXPECT_TRUE(passed(outcome));
  EXPECT_GT(outcome.counted.at("written_bytes"), 1 << 20);
}

}  // namespace
}  // namespace candor
