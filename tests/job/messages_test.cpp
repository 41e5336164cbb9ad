#include <set>

#include "tests/job/job.h"

namespace candor {
namespace {

const Environment two_cliques{{"MPIR_CVAR_NUM_CLIQUES", "2"}};
const Environment verbose{{"CANDOR_LOG", "trace"}};

using Messages = OnLink;
RUN_ON_BOTH_LINKS(Messages);

TEST_P(Messages, OfEverySizeArriveHoweverTheyAreReceived) {
  EXPECT_TRUE(passed(launch({{"sizes"}})));
}
TEST_P(Messages, ThatDoNotFitAreErrorsAndOverrunNothing) {
  EXPECT_TRUE(passed(launch({{"truncation"}})));
}
TEST_P(Messages, InLongBlocksArrive) { EXPECT_TRUE(passed(launch({{"long_blocks"}}))); }
TEST_P(Messages, WithGapsArrive) { EXPECT_TRUE(passed(launch({{"strided"}}))); }
TEST_P(Messages, CarryOneSidedOperations) {
  EXPECT_TRUE(passed(launch({{"one_sided"}})));
  EXPECT_TRUE(passed(launch({{"one_sided_strided"}})));
}
TEST_P(Messages, CarryPartitionedOperations) { EXPECT_TRUE(passed(launch({{"partitioned"}}))); }
TEST_P(Messages, ComeFromManyThreads) { EXPECT_TRUE(passed(launch({{"threads"}}))); }
TEST_P(Messages, FromAnySourceAreSharedWithSharedMemory) {
  EXPECT_TRUE(passed(launch({{"any_source"}, 4, two_cliques})));
}

TEST_P(Messages, LeaveWhileTheSenderComputes) {
  const ScratchFolder folder;
  EXPECT_TRUE(passed(launch({{"burst_then_compute", folder.path}})));
}

TEST_P(Messages, SentJustBeforeFinalizeArrive) {
  EXPECT_TRUE(passed(launch({{"last_word"}})));
  EXPECT_TRUE(
      passed(launch({{"last_word"},
                     2,
                     {{"MPIR_CVAR_NO_COLLECTIVE_FINALIZE", "1"}, {"CANDOR_QP_TIMEOUT", "15"}}})));
}

TEST_P(Messages, ThatFloodARankStayWithTheirSender) {
  EXPECT_TRUE(passed(launch({{"flood"}, 3, {{"CANDOR_UNMATCHED_LIMIT", "2M"}}})));
}

TEST_P(Messages, AreBufferedPastTheLimitRatherThanDeadlock) {
  EXPECT_TRUE(passed(launch({{"counts_on_buffering"}, 2, {{"CANDOR_UNMATCHED_LIMIT", "1M"}}}),
                     {"warning[buffering-raised]"}));
}

TEST(HostMessages, CanPassFourGibibytes) {
  EXPECT_TRUE(passed(run_on("tcp", {{"one_message", "4294979641"}})));
}

TEST(GuestMessages, ThatAreLargeMoveByRdmaRead) {
  const Outcome outcome = run_on("verbs", {{"one_message", "20000000"}});
  EXPECT_TRUE(passed(outcome));
  EXPECT_GE(outcome.rdma_packets, 20'000'000 / 4096);
  EXPECT_THAT(outcome.rdma_sends, testing::AllOf(testing::Gt(0), testing::Lt(50)));
}

TEST(HostConnections, CanOutnumberTheSoftLimitOnDescriptors) {
  EXPECT_TRUE(passed(run_on("tcp", {{"all_at_once"}, 48, {}, {"prlimit", "--nofile=40:"}})));
}

using Connections = OnLink;
RUN_ON_BOTH_LINKS(Connections);

TEST_P(Connections, AreNotMadeByInit) {
  const Outcome outcome =
      run(Job{{"idle"}, 4, {{"CANDOR_LOG", "trace"}, {"CANDOR_LINK", GetParam()}}});
  EXPECT_TRUE(passed(outcome));
  EXPECT_THAT(outcome.lines("connected to"), testing::IsEmpty());
}

TEST_P(Connections, NeedNoPortOrAdapterOnOneHost) {
  EXPECT_TRUE(passed(run(Job{{"one_host"}, 2, {{"MPIR_CVAR_NOLOCAL", "0"}}})));
}

TEST_P(Connections, OfARingJoinOnlyNeighbours) {
  constexpr int ranks = 32;
  const Outcome outcome = launch({{"ring"}, ranks, verbose});
  EXPECT_TRUE(passed(outcome));
  std::multiset<std::pair<int, int>> made;
  std::multiset<std::pair<int, int>> neighbours;
  for (const std::string& line : outcome.lines(std::string(" over ") + GetParam())) {
    std::pair<int, int> pair;
    ASSERT_EQ(std::sscanf(line.c_str(), "candor: trace: rank %d: connected to rank %d", &pair.first,
                          &pair.second),
              2);
    made.insert(pair);
  }
  for (int rank = 0; rank < ranks; ++rank)
    neighbours.insert({{rank, (rank + 1) % ranks}, {(rank + 1) % ranks, rank}});
  EXPECT_EQ(made, neighbours);
}

TEST_P(Connections, AskedForByBothEndsAtOnceAreMadeOnce) {
  const Outcome outcome = launch({{"all_at_once"}, 8, verbose});
  EXPECT_TRUE(passed(outcome));
  EXPECT_EQ(outcome.lines("connected to").size(), 8 * 7);
}

}  // namespace
}  // namespace candor
