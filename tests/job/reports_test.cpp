#include "tests/job/job.h"

namespace candor {
namespace {

using testing::HasSubstr;

// Names no adapter that exists, so that these also hold on a machine that has one.
const Environment no_adapter{{"CANDOR_DEVICE", "none"}};

TEST(HostReports, NoRdmaIsOneWarningForTheJob) {
  const Outcome outcome = run(Job{{"ring"}, 8, no_adapter});
  EXPECT_TRUE(passed(outcome, {"warning[no-rdma]"}));
  EXPECT_THAT(outcome.output, HasSubstr("where:  ranks 0-7 on "));
  EXPECT_THAT(outcome.output, HasSubstr("now:    continuing over TCP"));
}

TEST(HostReports, WarningsCanBeSilenced) {
  EXPECT_TRUE(
      passed(run(Job{{"ring"}, 2, {{"CANDOR_DEVICE", "none"}, {"CANDOR_MUTE", "no-rdma"}}})));
  EXPECT_TRUE(passed(run(Job{{"ring"}, 2, {{"CANDOR_DEVICE", "none"}, {"CANDOR_LOG", "quiet"}}})));
}

TEST(HostReports, StrictVerbsNeverFallsBack) {
  expect_error(run(Job{{"ring"}, 6, {{"CANDOR_DEVICE", "none"}, {"CANDOR_LINK", "verbs"}}}),
               "no-rdma", "CANDOR_LINK=verbs rules out TCP");
}

TEST(HostReports, ABadValueIsOneErrorEvenOnOneHost) {
  for (const char* network : {"0", "1"}) {
    expect_error(run(Job{{"ring"}, 4, {{"CANDOR_LINK", "fast"}, {"MPIR_CVAR_NOLOCAL", network}}}),
                 "bad-setting", "CANDOR_LINK is 'fast', but must be auto, verbs, tcp or ofi");
  }
}

TEST(HostReports, AMisspeltNameIsOneWarning) {
  const Outcome outcome =
      run(Job{{"ring"}, 4, {{"CANDOR_LNIK", "tcp"}, {"MPIR_CVAR_NOLOCAL", "0"}}});
  EXPECT_TRUE(passed(outcome, {"warning[bad-setting]"}));
  EXPECT_THAT(outcome.output, HasSubstr("the nearest name is CANDOR_LINK"));
}

TEST(HostReports, AbortingAnyCommunicatorEndsTheJobWithItsCode) {
  for (const char* network : {"0", "1"}) {
    const Outcome outcome =
        run(Job{{"abort_a_copy"}, 3, {{"CANDOR_LINK", "tcp"}, {"MPIR_CVAR_NOLOCAL", network}}});
    EXPECT_THAT(outcome.output, testing::EndsWith("exited with status 42"));
    EXPECT_THAT(outcome.reports(), testing::IsEmpty());
  }
}

TEST(GuestReports, AHealthyJobChoosesRdmaAndPrintsNothing) {
  const Outcome outcome = run(Job{{"ring"}, 3});
  EXPECT_TRUE(passed(outcome));
  EXPECT_THAT(outcome.lines("candor"), testing::IsEmpty());
  EXPECT_GT(outcome.rdma_packets, 0);
}

TEST(GuestReports, OnlyTheRankWithoutAnAdapterUsesTcp) {
  const Outcome outcome =
      run(Job{{"all_at_once"},
              3,
              {{"CANDOR_LOG", "trace"}},
              before_each_rank("[ $PMI_RANK = 2 ] && export CANDOR_DEVICE=^rxe0")});
  EXPECT_TRUE(passed(outcome, {"warning[no-rdma]"}));
  EXPECT_THAT(outcome.output, HasSubstr("where:  rank 2 on "));
  EXPECT_THAT(outcome.output, HasSubstr("rxe0:1 is left out by CANDOR_DEVICE"));
  EXPECT_EQ(outcome.lines("over verbs").size(), 2);
  EXPECT_EQ(outcome.lines("over tcp").size(), 4);
}

TEST(GuestReports, PortsThatCannotPairFallBack) {
  const Outcome outcome =
      run(Job{{"ring"}, 2, {}, before_each_rank("export CANDOR_GID_INDEX=$PMI_RANK")});
  EXPECT_TRUE(passed(outcome, {"warning[path-failed]"}));
  EXPECT_THAT(
      outcome.output,
      HasSubstr("rxe0:1 and rxe0:1: they share no link layer, RoCE version and address family"));
}

TEST(GuestReports, APathThatCarriesNoPacketFailsItsProof) {
  // A second adapter, with nothing between the two. The rule for local addresses moves behind ours.
  const Outcome setup = run(Words{"sh", "-ec", R"(
    ip link add island type dummy; ip address add 198.51.100.1/24 dev island; ip link set island up
    rdma link add rxe1 type rxe netdev island
    ip rule add pref 2 lookup local; ip rule add pref 1 ipproto udp blackhole; ip rule del pref 0)"});
  ASSERT_TRUE(setup.succeeded) << setup;
  const Outcome outcome =
      run(Job{{"ring"}, 2, {}, before_each_rank("export CANDOR_DEVICE=rxe$PMI_RANK")});
  EXPECT_TRUE(
      run(Words{"sh", "-ec", "ip rule del pref 1; rdma link delete rxe1; ip link del island"})
          .succeeded);
  EXPECT_TRUE(passed(outcome, {"warning[path-failed]"}));
  EXPECT_THAT(outcome.output, HasSubstr("rxe1:1 (GID 1 ::ffff:198.51.100.1)"));
  EXPECT_THAT(outcome.output, HasSubstr("no packet arrives"));
}

TEST(GuestReports, StrictLinksThatDifferAreNamed) {
  expect_error(run(Job{{"ring"},
                       2,
                       {{"CANDOR_LINK", "verbs"}},
                       before_each_rank("[ $PMI_RANK = 1 ] && export CANDOR_LINK=tcp")}),
               "config-mismatch", "CANDOR_LINK=tcp and others CANDOR_LINK=verbs");
}

}  // namespace
}  // namespace candor
