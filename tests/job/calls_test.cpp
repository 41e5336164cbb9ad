// What can go wrong with the TCP calls between ranks, and with what they carry.
#include "tests/job/simulated.h"

namespace candor {
namespace {

using testing::HasSubstr;

TEST(HostCalls, FromStrangersLeaveTheJobUnaffected) {
  for (const char* descriptors : {"4096", "100"}) {
    EXPECT_TRUE(passed(run_on("tcp", {{"strangers_call_first", descriptors}, 3})));
  }
}

TEST(HostCalls, WaitWithAWarningWhileARankHasNoDescriptor) {
  const Outcome outcome = run_on("tcp", {{"descriptors_run_out"}});
  EXPECT_TRUE(passed(outcome, {"warning[out-of-resources]"}));
  EXPECT_THAT(outcome.output, testing::HasSubstr("Too many open files"));
}

TEST(HostMemory, ThatRunsOutEndsTheJobWithAReport) {
  expect_error(run_on("tcp", {{"memory_runs_out"}}), "out-of-resources", "run out of memory");
}

TEST(HostCalls, ToARankOfAnotherReleaseNameBothVersions) {
  const Words wrapper = before_each_rank("[ $PMI_RANK = 1 ] && export PRETEND_WIRE_VERSION_1=");
  expect_error(run_on("tcp", {{"there_and_back"}, 2, {}, wrapper}), "config-mismatch",
               "its wire version is 1, and this rank's is ");
}

TEST(HostCalls, BetweenAutoAndTcpAgreeOnTcp) {
  const Words wrapper = before_each_rank("[ $PMI_RANK = 1 ] && export CANDOR_LINK=tcp");
  EXPECT_TRUE(passed(run(Job{{"ring"}, 2, {}, wrapper})));
}

TEST(HostCalls, ThatCarryJunkDeliverNone) {
  expect_error(run_on("tcp", {{"write_to_candors_socket"}}), "protocol-error",
               "reading a record of kind 127");
}

TEST(SimulatedCalls, WaitOutAFullListenBacklog) {
  const Words wrapper = before_each_rank("echo 1 >/proc/sys/net/core/somaxconn");
  EXPECT_TRUE(passed(simulate("infiniband", {{"all_to_all", "100"}, 16, {}, wrapper})));
}

// The launcher's own connections are left alone.
Simulation behind_a_rule(const std::string& action) {
  const Words wrapper =
      before_each_rank("[ $PMI_RANK = 0 ] && ip rule add ipproto tcp dport 5000 " + action);
  return simulate(two_hosts(plain, plain),
                  {{"there_and_back"}, 2, {{"CANDOR_PORT_RANGE", "5000:5000"}}, wrapper});
}

TEST(SimulatedCalls, ThatAreBlockedNameTheAddressAndHowItFailed) {
  expect_error(behind_a_rule("unreachable"), "peer-unreachable",
               "192.0.2.2 (connect: Network is unreachable");
  const Simulation outcome = behind_a_rule("prohibit");
  expect_error(outcome, "peer-unreachable", "192.0.2.2 (connect: Permission denied");
  EXPECT_THAT(outcome.output, HasSubstr("during: rank 0's "));
}

TEST(SimulatedCalls, AmongEightHostsSkipABridgeThatAllOfThemHave) {
  const Words wrapper = before_each_rank(
      "ip link add docker0 up type veth peer name container && ip link set container up && "
      "ip address add 172.17.0.1/16 dev docker0 && until ip link show docker0 | grep -q 'state "
      "UP'; "
      "do sleep 0.1; done");
  const Environment decoy_first{
      {"CANDOR_IFACE", "docker0,eth0"}, {"CANDOR_LINK", "tcp"}, {"CANDOR_LOG", "info"}};
  const Simulation outcome = simulate(
      R"({"hosts": [{"names": ["a", "b", "c", "d", "e", "f", "g", "h"], "rdma_stack": false}]})",
      {{"all_to_all", "100000"}, 8, decoy_first, wrapper});
  EXPECT_TRUE(passed(outcome));
  EXPECT_EQ(outcome.lines("uses tcp from 172.17.0.1").size(), 8);
}

}  // namespace
}  // namespace candor
