// Fabrics on which the obvious address is the wrong one.
#include "tests/job/simulated.h"

namespace candor {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

std::string roce(const std::string& gids, const std::string& more = "") {
  return device(R"({"link_layer": "ethernet", "gids": [)" + gids + "]" + more + "}");
}

// Rank 0's view of the path that it took.
testing::Matcher<const std::string&> took(const std::string& path) {
  return ContainsRegex("rank 0: connected to rank 1 over verbs: " + path);
}

TEST(SimulatedAddressing, GidTablesHaveHolesUnreadableSlotsAndOtherIndexes) {
  const Simulation outcome =
      simulate(two_hosts(roce(R"({}, null, {"unreadable": true}, {"address": "198.51.100.1"})"),
                         roce(R"(null, {"address": "198.51.100.2"}, {})")),
               exchange());
  EXPECT_TRUE(passed_on_rdma(outcome));
  EXPECT_THAT(outcome.output,
              took("mlx5_0:1 \\(GID 3 ::ffff:198.51.100.1\\) to mlx5_0:1 \\(GID 1 "));
}

TEST(SimulatedAddressing, AGidThatMovesIsFoundAgain) {
  const Simulation outcome = simulate(
      two_hosts(
          roce(
              R"({"address": "198.51.100.1", "until_ms": 1500}, null, {"address": "198.51.100.9", "from_ms": 1500})"),
          roce(R"({"address": "198.51.100.2"})")),
      {{"soak", "rdma_connections=4"}, 2, {{"CANDOR_LOG", "trace"}, {"CANDOR_QP_TIMEOUT", "12"}}});
  EXPECT_TRUE(passed(outcome, {"warning[link-lost]"}));
  EXPECT_THAT(outcome.output, took("mlx5_0:1 \\(GID 2 ::ffff:198.51.100.9\\)"));
}

TEST(SimulatedAddressing, APeerBehindARouterIsNotCalledByItsLinkLocalGid) {
  for (const auto& [first, second] :
       {std::pair("198.51.100.1", "203.0.113.1"), {"2001:db8:1::1", "2001:db8:2::1"}}) {
    const auto gids = [](const std::string& address) {
      return R"({"type": "v1"}, {}, {"address": ")" + address + "\"}";
    };
    const Simulation outcome =
        simulate(two_hosts(roce(gids(first)), roce(gids(second), R"(, "segment": 1)")), exchange());
    EXPECT_TRUE(passed_on_rdma(outcome));
    EXPECT_THAT(outcome.output, took("mlx5_0:1 \\(GID 2 .*RoCE v2"));
    EXPECT_EQ(outcome.counted.at("lost_packets"), 0);
  }
}

TEST(SimulatedAddressing, RoceV1IsUsedIfOneSideHasNothingElse) {
  const Simulation outcome = simulate(
      two_hosts(roce(R"({"address": "198.51.100.1"}, {"type": "v1"})"), roce(R"({"type": "v1"})")),
      exchange());
  EXPECT_TRUE(passed_on_rdma(outcome));
  EXPECT_THAT(outcome.output, took(".*RoCE v1"));
}

TEST(SimulatedAddressing, AnEthernetPortsLidIsIgnored) {
  const std::string port = roce(R"({"address": "198.51.100.{host}"})", R"(, "lid": 7)");
  EXPECT_TRUE(passed_on_rdma(simulate(two_hosts(port, port), exchange())));
}

TEST(SimulatedAddressing, EndsWithDifferentMtusTakeTheSmaller) {
  const Simulation outcome = simulate(two_hosts(plain, device(R"({"mtu": 1024})")), exchange());
  EXPECT_TRUE(passed_on_rdma(outcome));
  EXPECT_THAT(outcome.output, took(".*MTU 1024"));
}

TEST(SimulatedAddressing, ASwitchWithASmallerMtuIsMeasuredAndNamed) {
  const Simulation outcome =
      simulate(two_hosts(plain, device(R"({"switch_mtu": 1024})")), exchange());
  EXPECT_TRUE(passed_on_rdma(outcome, {"warning[mtu-mismatch]"}));
  EXPECT_THAT(outcome.output,
              HasSubstr("packets of 4096 bytes, but something between them drops those over 1024"));
  EXPECT_THAT(outcome.output, took(".*MTU 1024"));
}

TEST(SimulatedAddressing, PartitionKeysMatchByValue) {
  EXPECT_TRUE(
      passed_on_rdma(simulate(two_hosts(device(R"({"pkeys": ["0x7fff", "0x8001", "0x0005"]})"),
                                        device(R"({"pkeys": ["0x7fff", "0x8005"]})")),
                              exchange())));
}

TEST(SimulatedAddressing, TwoLimitedMembersAreNamedWithTheirKeys) {
  const std::string limited = device(R"({"pkeys": ["0x7fff"]})");
  const Simulation outcome = simulate(two_hosts(limited, limited), exchange(4));
  EXPECT_TRUE(passed_on_tcp(outcome, {"warning[pkey-mismatch]"}));
  EXPECT_THAT(outcome.output, HasSubstr("(keys 0x7fff and 0x7fff)"));
}

TEST(SimulatedAddressing, APortThatIsNotActiveIsNamedOnlyIfNoneIsLeft) {
  const Simulation spare = simulate(
      two_hosts(device(R"({"state": "down"}, {"state": "init"})") + "," + device("{}", "mlx5_1"),
                plain),
      exchange());
  EXPECT_TRUE(passed_on_rdma(spare));
  EXPECT_THAT(spare.output, took("mlx5_1:1"));
  const Simulation down = simulate(two_hosts(device(R"({"state": "down"})"), plain), exchange());
  EXPECT_TRUE(passed_on_tcp(down, {"warning[port-down]"}));
  EXPECT_THAT(down.output, ContainsRegex("rank 0 on a\n.*mlx5_0:1 is down"));
  const Simulation init =
      simulate(two_hosts(plain, device(R"({"state": "down"}, {"state": "init"})")), exchange());
  EXPECT_TRUE(passed_on_tcp(init, {"warning[no-subnet-manager]"}));
  EXPECT_THAT(init.output, ContainsRegex("rank 1 on b\n.*mlx5_0:2 is up, but no subnet manager"));
}

TEST(SimulatedAddressing, LikeIsPairedWithLike) {
  const std::string ethernet =
      R"({"link_layer": "ethernet", "gids": [{"address": "198.51.100.{host}"}]})";
  const Simulation both =
      simulate(two_hosts(device(ethernet + ", {}"), device("{}, " + ethernet)), exchange());
  EXPECT_TRUE(passed_on_rdma(both));
  EXPECT_THAT(both.output, took("mlx5_0:2 .* to mlx5_0:1 .*InfiniBand"));
  const Simulation one =
      simulate(two_hosts(device("{}, " + ethernet), device(ethernet)), exchange());
  EXPECT_TRUE(passed_on_rdma(one));
  EXPECT_THAT(one.output, took("mlx5_0:2 .* to mlx5_0:1 .*RoCE v2"));
}

TEST(SimulatedAddressing, OneSubnetPerAdapterPairsBySubnetAndSpreadsRanks) {
  const std::string first = R"({"gids": [{"address": "fec0:0:0:1::"}]})";
  const std::string second = R"({"fabric": 1, "gids": [{"address": "fec0:0:0:2::"}]})";
  const Simulation outcome = simulate(two_hosts(device(first) + "," + device(second, "mlx5_1"),
                                                device(second) + "," + device(first, "mlx5_1")),
                                      exchange(8));
  EXPECT_TRUE(passed_on_rdma(outcome));
  EXPECT_EQ(outcome.counted.at("lost_packets"), 0);
  for (const char* name : {"mlx5_0", "mlx5_1"}) {
    EXPECT_THAT(outcome.output,
                ContainsRegex(std::string("rank [0246]: connected .* verbs: ") + name));
  }
}

TEST(SimulatedAddressing, SeparateFabricsWithOnePrefixAreFoundOutByTheProof) {
  const Simulation outcome =
      simulate(two_hosts(device("{}") + "," + device(R"({"fabric": 1})", "mlx5_1"),
                         device(R"({"fabric": 1})") + "," + device("{}", "mlx5_1")),
               exchange(2, {{"CANDOR_QP_TIMEOUT", "12"}}));
  EXPECT_TRUE(passed_on_rdma(outcome, {"warning[path-failed]"}));
  EXPECT_THAT(outcome.output, HasSubstr("continuing on another RDMA path"));
}

TEST(SimulatedAddressing, ARankTakesTheAdapterNearestToItsCore) {
  const std::string adapters =
      R"({"name": "mlx5_0", "cpus": "0"}, {"name": "mlx5_1", "cpus": "1"})";
  for (const char* core : {"0", "1"}) {
    Job job = exchange();
    job.wrapper = {"taskset", "-c", core};
    const Simulation outcome = simulate(two_hosts(adapters, adapters), job);
    EXPECT_TRUE(passed_on_rdma(outcome));
    EXPECT_THAT(outcome.output, took(std::string("mlx5_") + core + ":1 .* to mlx5_" + core));
  }
}

TEST(SimulatedAddressing, ScifNodesOfDifferentChassisTakeTheOtherAdapter) {
  const auto chassis = [](const std::string& gid) {
    return R"({"name": "scif0", "driver": "ibscif", "ports": [{"lid": 1000, "gids": [{"address": ")" +
           gid + R"("}]}]}, )" + device("{}", "mlx4_0");
  };
  const Simulation outcome = simulate(
      two_hosts(chassis("4c79:baff:fe18:99::1"), chassis("4c79:baff:fe18:77::1")), exchange());
  EXPECT_TRUE(passed_on_rdma(outcome));
  EXPECT_THAT(outcome.output, took("mlx4_0:1"));
}

TEST(SimulatedAddressing, ADeadPathIsTriedOnceForAPairOfHosts) {
  const Simulation outcome =
      simulate(two_hosts(plain, plain, R"({"kind": "no_link", "hosts": ["a"], "peers": ["b"]})"),
               {{"one_peer_at_a_time"}, 8, {{"CANDOR_LOG", "info"}}});
  EXPECT_TRUE(passed_on_tcp(outcome, {"warning[path-failed]"}));
  EXPECT_THAT(outcome.output, HasSubstr("reading one packet took over 3 s"));
  EXPECT_EQ(outcome.lines("cannot be reached by").size(), 1) << outcome;
}

}  // namespace
}  // namespace candor
