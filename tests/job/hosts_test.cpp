// Two hosts of two ranks each, made of network namespaces inside the guest. Both have a bridge of
// the same address, as Docker leaves.
#include "tests/job/job.h"

namespace candor {
namespace {

using testing::HasSubstr;

class GuestHosts : public testing::Test {
 protected:
  void SetUp() override {
    shell(R"(
      for host in 0 1; do ip netns add node$host; done
      ip -n node0 link add wire type veth peer name wire netns node1
      for host in 0 1; do
        ip -n node$host link add docker0 type dummy
        ip -n node$host address add 172.17.0.1/16 dev docker0
        ip -n node$host address add 203.0.113.1$host/24 dev wire
        for link in lo docker0 wire; do ip -n node$host link set $link up; done
      done)");
  }
  void TearDown() override { shell("ip netns delete node0; ip netns delete node1"); }

  static Outcome launch(const std::string& scenario, Environment environment) {
    environment.insert({{"MPIR_CVAR_NOLOCAL", "0"}, {"CANDOR_DEVICE", "none"}});
    const char* enter = R"sh(host=node$((PMI_RANK / 2))
        exec ip netns exec $host unshare --uts sh -c "hostname $host"'; exec "$@"' sh "$@")sh";
    return run(Job{{scenario},
                   4,
                   environment,
                   {"-launcher", "fork", "-hosts", "node0:2,node1:2", "-localhost", "127.0.0.1",
                    "sh", "-c", enter, "sh"}});
  }
};

TEST_F(GuestHosts, AreNotConnectedByInit) {
  const Outcome outcome = launch("idle", {{"CANDOR_LOG", "trace"}});
  EXPECT_TRUE(passed(outcome));
  EXPECT_THAT(outcome.lines("connected to"), testing::IsEmpty());
}

TEST_F(GuestHosts, FindEachOtherAndShareOneReport) {
  const Outcome outcome =
      launch("ring", {{"CANDOR_LOG", "trace"}, {"CANDOR_PORT_RANGE", "5000:5001"}});
  EXPECT_TRUE(passed(outcome, {"warning[no-rdma]"}));
  EXPECT_THAT(outcome.output, HasSubstr("where:  ranks 0-3 on node[0-1]\n"));
  EXPECT_EQ(outcome.lines("over tcp").size(), 4);
}

TEST_F(GuestHosts, StopWithOneReportIfThePortRangeIsTooSmall) {
  const Outcome outcome =
      launch("ring", {{"CANDOR_LINK", "tcp"}, {"CANDOR_PORT_RANGE", "5000:5000"}});
  EXPECT_FALSE(outcome.succeeded);
  EXPECT_THAT(outcome.reports(), testing::ElementsAre("error[out-of-resources]")) << outcome;
  EXPECT_THAT(outcome.output, HasSubstr("every port in CANDOR_PORT_RANGE=5000:5000 is taken"));
}

TEST_F(GuestHosts, CanTalkOverIpv6) {
  shell("for host in 0 1; do ip -n node$host address add 2001:db8::1$host/64 dev wire nodad; done");
  EXPECT_TRUE(passed(launch("ring", {{"CANDOR_LINK", "tcp"}, {"CANDOR_IFACE", "2001:db8::/32"}})));
}

TEST_F(GuestHosts, NameTheAddressThatCannotBeReached) {
  shell("for host in 0 1; do ip -n node$host route replace prohibit 203.0.113.0/24; done");
  const Outcome outcome = launch("ring", {{"CANDOR_LINK", "tcp"}});
  EXPECT_FALSE(outcome.succeeded);
  EXPECT_THAT(outcome.reports(), testing::Contains("error[peer-unreachable]")) << outcome;
  EXPECT_THAT(outcome.output,
              testing::ContainsRegex("203.0.113.1[01] \\(connect: Permission denied"));
}

}  // namespace
}  // namespace candor
