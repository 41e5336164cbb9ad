// Connections that break or are evicted in mid-run, and ranks that die.
#include "tests/job/simulated.h"

namespace candor {
namespace {

using testing::ContainsRegex;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

const Environment short_timeout{{"CANDOR_QP_TIMEOUT", "10"}};
const Environment impatient{{"CANDOR_QP_TIMEOUT", "12"}, {"CANDOR_LOG", "trace"}};

std::string three_hosts(const std::string& adapter, const std::string& faults) {
  return R"({"hosts": [{"names": ["a", "b", "c"], "devices": [)" + adapter + R"(]}], "faults": [)" +
         faults + "]}";
}

const std::string irregular_faults = R"(
  {"kind": "qp_fatal", "after": 60, "every": 211, "seed": 1},
  {"kind": "qp_fatal", "end": "target", "after": 100, "every": 307, "seed": 2},
  {"kind": "lost_ack", "after": 30, "every": 173, "seed": 3},
  {"kind": "cut_transfer", "min_bytes": 8192, "after": 5, "every": 71, "seed": 4},
  {"kind": "remote_access", "min_bytes": 8192, "after": 7, "every": 53, "seed": 5})";

void expect_whole_despite(const Simulation& outcome, uint64_t faults) {
  EXPECT_TRUE(outcome.succeeded && outcome.lines("scenario passed").size() == 1) << outcome;
  EXPECT_THAT(outcome.reports(), Each(testing::StartsWith("warning["))) << outcome;
  EXPECT_GE(outcome.counted.at("faults"), faults);
}

TEST(SimulatedRecovery, RandomTrafficSurvivesAThousandBrokenQueuePairs) {
  expect_whole_despite(simulate(three_hosts(plain, irregular_faults),
                                {{"soak", "connections_broken=1000"}, 3, short_timeout}),
                       1000);
}

TEST(SimulatedRecovery, SoDoesItOnAnAdapterWithoutASharedQueueAndUnderEviction) {
  expect_whole_despite(
      simulate(
          three_hosts(R"({"name": "old0", "max_srq": 0, "max_inline_data": 0})", irregular_faults),
          {{"soak", "connections_broken=200"},
           6,
           {{"CANDOR_MAX_CONNECTIONS", "1"}, *short_timeout.begin()}}),
      200);
}

TEST(SimulatedRecovery, AnAccumulateIsAppliedExactlyOnce) {
  expect_whole_despite(
      simulate(three_hosts(plain, irregular_faults), {{"soak_one_sided", "100"}, 3, short_timeout}),
      100);
}

TEST(SimulatedRecovery, ALinkThatFlapsIsLeftForTcpAndTakenAgain) {
  const Simulation outcome = simulate(
      two_hosts(plain, plain,
                R"({"kind": "port_down", "hosts": ["b"], "from_ms": 1500, "until_ms": 3000})"),
      {{"soak", "rdma_connections=4"}, 2, impatient});
  EXPECT_TRUE(passed(outcome, {"warning[link-lost]"}));
  EXPECT_THAT(outcome.output, HasSubstr("status 12"));
  EXPECT_THAT(outcome.output,
              HasSubstr("continuing over TCP until RDMA works again; nothing was lost"));
  EXPECT_THAT(outcome.lines("rank 0: connected"),
              ElementsAre(HasSubstr("over verbs"), HasSubstr("over tcp"), HasSubstr("over verbs")));
}

TEST(SimulatedRecovery, StrictVerbsWaitsForTheLinkInstead) {
  Environment strict = impatient;
  strict["CANDOR_LINK"] = "verbs";
  const Simulation outcome = simulate(
      two_hosts(plain, plain,
                R"({"kind": "port_down", "hosts": ["b"], "from_ms": 1500, "until_ms": 2500})"),
      {{"soak", "rdma_connections=4"}, 2, strict});
  EXPECT_TRUE(passed_on_rdma(outcome, {"warning[link-lost]"}));
}

TEST(SimulatedRecovery, AnAdapterThatFailsGivesWayToTheOther) {
  const std::string both = plain + "," + device("{}", "mlx5_1");
  Environment first_preferred = impatient;
  first_preferred["CANDOR_DEVICE"] = "mlx5_0,mlx5_1";
  const Simulation outcome = simulate(
      two_hosts(both, both,
                R"({"kind": "device_fatal", "hosts": ["a"], "device": "mlx5_0", "from_ms": 1500})"),
      {{"soak", "rdma_connections=4"}, 2, first_preferred});
  EXPECT_TRUE(passed_on_rdma(outcome, {"warning[link-lost]"}));
  EXPECT_THAT(outcome.output, HasSubstr("rank 0: connected to rank 1 over verbs: mlx5_1:1"));
}

TEST(SimulatedRecovery, ABufferThatIsAlwaysRefusedIsCopied) {
  const Simulation outcome = simulate(
      two_hosts(plain, plain, R"({"kind": "remote_access", "min_bytes": 65536})"), exchange());
  EXPECT_TRUE(passed(outcome, {"warning[remote-access]"}));
  EXPECT_GE(outcome.counted.at("sent_bytes"), 4857680);
}

TEST(SimulatedEviction, AnAllToAllOf128RanksCompletesUnderACapOf16) {
  const Simulation outcome = simulate(
      "infiniband", {{"all_to_all", "1000,40000"}, 128, {{"CANDOR_MAX_CONNECTIONS", "16"}}});
  EXPECT_TRUE(passed(outcome));
  // Of 6,144 pairs on different hosts, at most 1,024 may stay.
  EXPECT_GT(outcome.number_after("evicted: "), 5000);
  EXPECT_GT(outcome.counted.at("sent_bytes"), 128 * 96 * 1000);
  EXPECT_GT(outcome.counted.at("read_bytes"), 128 * 96 * 40000);
}

TEST(SimulatedEviction, TenThousandCyclesLeakNothing) {
  const Simulation outcome =
      simulate("infiniband", {{"churn", "11000"}, 16, {{"CANDOR_MAX_CONNECTIONS", "1"}}});
  EXPECT_TRUE(passed(outcome));
  EXPECT_GE(outcome.counted.at("queue_pairs_created"), 20'000);
  EXPECT_LT(outcome.counted.at("pkey_queries"), 16 * 128 * 10);
}

TEST(SimulatedEviction, AnAllToAllOf24RanksCompletesUnderACapOf4) {
  const Simulation outcome =
      simulate("infiniband", {{"all_to_all", "1000,40000"}, 24, {{"CANDOR_MAX_CONNECTIONS", "4"}}});
  EXPECT_TRUE(passed(outcome));
  EXPECT_GT(outcome.counted.at("read_bytes"), 24 * 18 * 40000);
}

TEST(HostEviction, TcpConnectionsCloseAndComeBackWithoutLosingAByte) {
  EXPECT_TRUE(passed(
      run_on("tcp", {{"soak", "connections_evicted=60"}, 12, {{"CANDOR_MAX_CONNECTIONS", "1"}}})));
}

TEST(HostEviction, AnAllToAllFitsAHardLimitOnDescriptors) {
  // Each rank has 72 peers on other hosts, and about 40 descriptors in use.
  const Outcome outcome = simulate(
      "infiniband",
      {{"all_to_all", "1000"}, 96, {{"CANDOR_LINK", "tcp"}}, {"prlimit", "--nofile=100:100"}});
  EXPECT_TRUE(passed(outcome));
  EXPECT_GT(outcome.number_after("evicted: "), 0);
}

TEST(GuestEviction, QueuePairsCloseAndComeBack) {
  EXPECT_TRUE(passed(
      run_on("verbs", {{"soak", "connections_evicted=20"}, 4, {{"CANDOR_MAX_CONNECTIONS", "1"}}})));
}

TEST(SimulatedPacking, AHaloIsWhollyPostedBeforeItsLastSendReturns) {
  const Simulation outcome = simulate("infiniband", {{"halo_is_posted"}});
  EXPECT_TRUE(passed(outcome));
  EXPECT_EQ(outcome.number_after("wholly posted: "), 400) << outcome;
}

using Deaths = OnLink;
RUN_ON_BOTH_LINKS(Deaths);

void expect_death(const Outcome& outcome, int rank) {
  EXPECT_FALSE(outcome.succeeded);
  EXPECT_THAT(outcome.reports(), ElementsAre("error[peer-died]")) << outcome;
  EXPECT_THAT(outcome.output,
              HasSubstr("rank " + std::to_string(rank) + " ended without calling MPI_Finalize"));
}

TEST_P(Deaths, AreNoticedByARankThatOnlyReceives) {
  for (const char* how : {"killed", "unnoticed"}) {
    const Outcome outcome = launch({{"awaited_rank_dies", how}, 4, {{"CANDOR_QP_TIMEOUT", "15"}}});
    expect_death(outcome, 3);
    EXPECT_THAT(outcome.output,
                ContainsRegex("during: rank [0-2]'s receive from rank 3, tag 7, MPI_COMM_WORLD"));
  }
}

TEST_P(Deaths, AreNoticedByARankThatSends) {
  expect_death(launch({{"rank_dies"}, 3, {{"CANDOR_QP_TIMEOUT", "15"}}}), 1);
}

TEST_P(Deaths, FailOnlyTheOperationsThatInvolveTheDead) {
  const Outcome outcome = launch({{"outlive_a_rank"}, 3, {{"CANDOR_QP_TIMEOUT", "15"}}});
  expect_death(outcome, 2);
  EXPECT_EQ(outcome.lines("survived: ").size(), 2) << outcome;
  EXPECT_GE(outcome.lines("Candor: rank 2 ended without calling MPI_Finalize (peer-died)").size(),
            2)
      << outcome;
}

TEST(SimulatedDeaths, OfARankThatNeverSpokeDoNotBlameTheNetwork) {
  expect_death(simulate("infiniband", {{"awaited_rank_dies", "killed_at_once"}, 4}), 3);
}

TEST(SimulatedDeaths, OfTheRankThatPrintsAreStillOneReport) {
  expect_death(simulate("infiniband", {{"first_rank_dies"}, 32}), 0);
}

}  // namespace
}  // namespace candor
