// Hosts that lack a layer of the RDMA stack, and adapters with small limits.
#include "tests/job/simulated.h"

namespace candor {
namespace {

using testing::HasSubstr;

std::string like_hosts(const std::string& keys, const std::string& faults = "") {
  return R"({"hosts": [{"names": ["a", "b"], )" + keys + R"(}], "faults": [)" + faults + "]}";
}

std::string adapter(const std::string& keys) {
  return R"("devices": [{"name": "mlx5_0", )" + keys + "}]";
}

TEST(SimulatedDevices, TheLayerThatIsMissingIsNamed) {
  const std::map<std::string, std::string> causes{
      {R"("devices": [])", "the kernel sees no adapter"},
      {adapter(R"("provider": false)"), "libibverbs has no provider for it"},
      {adapter(R"("node": "absent")"), "has no device node in /dev/infiniband"},
      {adapter(R"("node": "forbidden")"), "Permission denied"},
      {adapter(R"("iwarp": true)"), "has no plain reliable connections"},
  };
  for (const auto& [host, cause] : causes) {
    const Simulation outcome = simulate(like_hosts(host), exchange());
    EXPECT_TRUE(passed_on_tcp(outcome, {"warning[no-rdma]"}));
    EXPECT_THAT(outcome.output, HasSubstr(cause));
  }
}

TEST(SimulatedDevices, OneWithoutReliableConnectionsGivesWayToTheNext) {
  const std::string devices = R"("devices": [{"name": "efa_0", "rc": false}, {"name": "mlx5_0"}])";
  const Simulation outcome =
      simulate(like_hosts(devices), exchange(2, {{"CANDOR_DEVICE", "efa_0,mlx5_0"}}));
  EXPECT_TRUE(passed_on_rdma(outcome, {"warning[path-failed]"}));
  EXPECT_THAT(outcome.output, HasSubstr("ibv_create_qp: Operation not supported"));
}

TEST(SimulatedDevices, SmallLimitsAreAdaptedTo) {
  for (const char* limits :
       {R"("max_srq": 0)", R"("max_inline_data": 0)", R"("max_cqe": 16)", R"("max_qp_wr": 4)",
        R"("max_srq_wr": 4)", R"("max_srq": 0, "max_cqe": 31)",
        R"("max_qp_rd_atom": 1, "max_qp_init_rd_atom": 1)", R"("ports": [{"max_msg_sz": 8192}])"}) {
    SCOPED_TRACE(limits);
    const std::string fabric =
        two_hosts(plain, std::string(R"({"name": "small0", )") + limits + "}");
    EXPECT_TRUE(passed_on_rdma(
        simulate(fabric, {{"soak", "bytes_read=50000000"}, 4, {{"CANDOR_LOG", "trace"}}})));
  }
}

TEST(SimulatedDevices, ATableOfUnknownSizeIsLearntFromRefusals) {
  for (const char* modules : {"{}", R"({"mlx4_core": {"log_num_mtt": 0}})"}) {
    const std::string host = std::string(R"("modules": )") + modules +
                             R"(, "devices": [{"name": "mlx4_0", "driver": "mlx4_core")";
    EXPECT_TRUE(passed_on_rdma(simulate(like_hosts(host + "}]"), exchange())));
    const Simulation small = simulate(like_hosts(host + R"(, "mtt_entries": 2048}])"), exchange());
    EXPECT_TRUE(passed(small, {"warning[mtt-small]"}));
    EXPECT_GE(small.counted.at("sent_bytes") + small.counted.at("read_bytes"), 6 * 4857680);
    EXPECT_THAT(small.output, HasSubstr("the adapter refused a registration"));
    EXPECT_THAT(small.counted.at("refused_registrations"),
                testing::AllOf(testing::Gt(0), testing::Lt(40)));
  }
}

TEST(SimulatedDevices, ARefusedRegistrationIsCopiedAndItsLimitNamed) {
  const std::map<std::string, std::string> causes{{"EAGAIN", "rdma cgroup"},
                                                  {"ENOMEM", "memory keys"}};
  for (const auto& [error, cause] : causes) {
    const Simulation outcome = simulate(
        two_hosts(plain, plain,
                  R"({"kind": "reg_mr", "hosts": ["a"], "after": 3, "errno": ")" + error + "\"}"),
        exchange());
    EXPECT_TRUE(passed(outcome, {"warning[out-of-resources]"}));
    EXPECT_THAT(outcome.output, HasSubstr(cause));
    EXPECT_GE(outcome.counted.at("sent_bytes"), 4857680);
  }
}

TEST(SimulatedDevices, OneThatRegistersNothingIsNamed) {
  const Simulation outcome =
      simulate(two_hosts(plain, plain, R"({"kind": "reg_mr", "hosts": ["b"], "errno": "EINVAL"})"),
               exchange());
  EXPECT_TRUE(passed_on_tcp(outcome, {"warning[registration-failed]"}));
  EXPECT_THAT(outcome.output,
              testing::ContainsRegex("step: +ibv_reg_mr\\(0x[0-9a-f]+, length=[0-9]+"));
}

TEST(SimulatedDevices, AMemlockOfNothingIsNamed) {
  Job job = exchange();
  job.wrapper = memlock("0:0");
  const Simulation outcome = simulate("infiniband", job);
  EXPECT_TRUE(passed_on_tcp(outcome, {"warning[memlock-low]"}));
  EXPECT_THAT(outcome.output, HasSubstr("the hard memlock limit (ulimit -Hl) is 0 bytes"));
}

TEST(SimulatedDevices, FewMemoryKeysAreSharedByEvicting) {
  const Simulation outcome = simulate(like_hosts(adapter(R"("max_mr": 16)")), {{"crowd"}});
  EXPECT_TRUE(crowd_passed(outcome));
  EXPECT_EQ(outcome.counted.at("refused_registrations"), 0);
}

TEST(SimulatedDevices, FewQueuePairsAreSharedByEvicting) {
  const Simulation outcome = simulate(
      R"({"hosts": [{"names": ["a"], "devices": [{"name": "mlx5_0", "max_qp": 4}]},
                    {"names": ["b", "c", "d", "e", "f", "g", "h", "i", "j"], "devices": [{"name": "mlx5_0"}]}]})",
      {{"one_peer_at_a_time"}, 10, {{"CANDOR_LOG", "trace"}}});
  EXPECT_TRUE(passed(outcome));
  EXPECT_EQ(outcome.lines("rank 0: connected").size(),
            outcome.lines("rank 0: connected", "over verbs").size());
  EXPECT_GE(outcome.lines("rank 0: connected").size(), 9);
}

TEST(SimulatedDevices, NoQueuePairAtAllFallsBackAndNamesTheLimit) {
  const std::map<std::string, std::string> causes{{"EAGAIN", "rdma cgroup"},
                                                  {"ENOMEM", "queue pairs"}};
  for (const auto& [error, cause] : causes) {
    const Simulation outcome =
        simulate(two_hosts(plain, plain,
                           R"({"kind": "create_qp", "hosts": ["b"], "errno": ")" + error + "\"}"),
                 exchange());
    EXPECT_TRUE(passed_on_tcp(outcome, {"warning[out-of-resources]"}));
    EXPECT_THAT(outcome.output, HasSubstr(cause));
  }
}

}  // namespace
}  // namespace candor
