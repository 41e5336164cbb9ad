// One rank in each of two guests, whose packets really cross a network. Each test mends what it
// breaks, except the last.
#include <fmt/format.h>

#include "tests/job/job.h"

namespace candor {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;

const Environment traced{
    {"MPIR_CVAR_NOLOCAL", "0"}, {"CANDOR_LOG", "trace"}, {"CANDOR_QP_TIMEOUT", "15"}};

Outcome exchange_between(const std::string& before, const std::string& after) {
  shell(before);
  Outcome outcome = run(Job{{"exchange", "200000"}, 2, traced});
  shell(after);
  return outcome;
}

// The job makes a folder for each stage that it reaches, and the script can await those.
Outcome run_during(const std::string& script) {
  const ScratchFolder stages;
  const std::string beside = fmt::format(
      R"sh(await() {{ for _ in $(seq 900); do [ -d {0}/$1 ] && break; sleep 0.1; done; }}
           (await started; {1}; mkdir {0}/stop) &
           "$@"; status=$?; wait; exit $status)sh",
      stages.path, script);
  return run(Job{{"until_told", stages.path}, 2, traced, {}, {"sh", "-c", beside, "sh"}});
}

void expect_path(const Outcome& outcome, const std::string& path) {
  EXPECT_THAT(outcome.lines("rank 0: connected"),
              ElementsAre(ContainsRegex("over verbs: " + path)));
  EXPECT_GT(outcome.rdma_packets, 200000 / 4096);
}

TEST(TwoGuests, WithDifferentMtusTakeTheSmaller) {
  const Outcome outcome = exchange_between("on-host guest2 ip link set eth1 mtu 1500",
                                           "on-host guest2 ip link set eth1 mtu 9000");
  EXPECT_TRUE(passed(outcome));
  expect_path(outcome, ".*MTU 1024");
}

TEST(TwoGuests, MeasureASwitchWithASmallerMtu) {
  const Outcome outcome =
      exchange_between("on-host switch 'ip link set rdma1 mtu 1500; ip link set rdma2 mtu 1500'",
                       "on-host switch 'ip link set rdma1 mtu 9000; ip link set rdma2 mtu 9000'");
  EXPECT_TRUE(passed(outcome, {"warning[mtu-mismatch]"}));
  EXPECT_THAT(outcome.output,
              HasSubstr("packets of 4096 bytes, but something between them drops those over 1024"));
  expect_path(outcome, ".*MTU 1024");
}

TEST(TwoGuests, FallBackFromAFirewallOnTheRocePort) {
  const Outcome outcome = exchange_between(
      R"(on-host switch 'for port in rdma1 rdma2; do tc qdisc add dev $port ingress; for family in ip ipv6; do
           tc filter add dev $port ingress protocol $family flower ip_proto udp dst_port 4791 action drop; done; done')",
      "on-host switch 'tc qdisc del dev rdma1 ingress; tc qdisc del dev rdma2 ingress'");
  EXPECT_TRUE(passed(outcome, {"warning[path-failed]"}));
  EXPECT_THAT(outcome.output, HasSubstr("no packet arrives, as with a firewall on UDP port 4791"));
  EXPECT_EQ(outcome.lines("over tcp").size(), 2);
}

TEST(TwoGuests, LeaveALinkThatFlapsForTcpAndTakeItAgain) {
  const Outcome outcome = run_during(
      "on-host switch ip link set rdma1 down; await tcp; on-host switch ip link set rdma1 up; "
      "await again");
  EXPECT_TRUE(passed(outcome, {"warning[link-lost]"}));
  EXPECT_THAT(outcome.lines("rank 0: connected"),
              ElementsAre(HasSubstr("over verbs"), HasSubstr("over tcp"), HasSubstr("over verbs")));
}

TEST(TwoGuests, FindAGidThatHasMoved) {
  const Outcome outcome = run_during(
      "on-host guest2 'ip address add 198.51.100.9/25 dev eth1; ip address del 198.51.100.2/24 dev "
      "eth1'; await again");
  shell(
      "on-host guest2 'ip address del 198.51.100.9/25 dev eth1; ip address add 198.51.100.2/24 dev "
      "eth1'");
  EXPECT_TRUE(passed(outcome, {"warning[link-lost]"}));
  EXPECT_THAT(
      outcome.output,
      ContainsRegex("rank 1: connected [^\n]* verbs: rxe0:1 \\(GID 2 ::ffff:198.51.100.9\\)"));
}

TEST(TwoGuests, NoticeAHostThatFallsSilent) {
  const Outcome outcome = run_during(
      "on-host switch 'ip link set control2 nomaster; ip link set rdma2 nomaster'; await failed; "
      "on-host switch 'ip link set control2 master control; ip link set rdma2 master rdma'");
  EXPECT_FALSE(outcome.succeeded);
  EXPECT_THAT(outcome.reports(), testing::Contains("error[peer-unreachable]")) << outcome;
  EXPECT_THAT(outcome.output, HasSubstr("check that guest2 is up and on the network"));
  EXPECT_THAT(outcome.lines("peer-died"), testing::IsEmpty());
}

TEST(TwoGuests, CrossARouterThoughTheirFirstGidsAreLinkLocal) {
  const Outcome outcome = exchange_between(R"(
      on-host switch 'ip link del rdma; echo 1 >/proc/sys/net/ipv4/ip_forward
        ip address add 198.51.100.254/24 dev rdma1; ip address add 203.0.113.254/24 dev rdma2'
      on-host guest2 'ip address del 198.51.100.2/24 dev eth1; ip address add 203.0.113.2/24 dev eth1
        ip route add 198.51.100.0/24 via 203.0.113.254'
      ip route add 203.0.113.0/24 via 198.51.100.254)",
                                           "true");
  EXPECT_TRUE(passed(outcome));
  expect_path(outcome,
              "rxe0:1 \\(GID . ::ffff:198.51.100.1\\) to rxe0:1 \\(GID . ::ffff:203.0.113.2\\)");
}

}  // namespace
}  // namespace candor
