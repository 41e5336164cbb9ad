// The installed doctor: on programs, under launchers, and on simulated and real adapters.
#include <fmt/format.h>

#include <fstream>
#include <nlohmann/json.hpp>
#include <thread>

#include "tests/forbid_userfaultfd.h"
#include "tests/job/simulated.h"

namespace candor {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::SizeIs;

// The shell leaves out the program that a Job ends with. With one rank, one host is checked.
Job doctor(int ranks, const std::string& options = "", const Environment& environment = {},
           const std::string& before = ":") {
  return {
      {}, ranks, environment, {"sh", "-c", before + "; exec " + bin + "candor doctor " + options}};
}

nlohmann::json json_in(const Outcome& outcome) {
  const size_t begin = outcome.output.find("{\n");
  return nlohmann::json::parse(outcome.output.substr(begin, outcome.output.rfind('}') + 1 - begin));
}

class HostDoctorBinary : public testing::Test {
 protected:
  // The program would leave a file if it were run.
  std::string examine(const std::string& build, const Environment& environment = {}) const {
    const Outcome built = run(Words{"sh", "-ec",
                                    "cd " + folder.path + R"(
        echo 'int creat(); int main() { return creat("ran", 0600); }' >a.c; )" +
                                        build});
    EXPECT_TRUE(built.succeeded) << built;
    const Outcome outcome =
        run({"env", "-C", folder.path, bin + "candor", "doctor", "--binary", "a.out"}, environment);
    EXPECT_FALSE(std::filesystem::exists(folder.path + "/ran"));
    return outcome.output;
  }

  static std::string against(const std::string& library) {
    return fmt::format("cc -shared a.c -Wl,-soname,{0} -o {0}; cc a.c -Wl,--no-as-needed {0}",
                       library);
  }

  const ScratchFolder folder;
};

TEST_F(HostDoctorBinary, OfThisInstallIsFine) {
  EXPECT_THAT(examine(bin + "mpicc -Wl,--no-as-needed a.c"),
              ContainsRegex("which is this Candor.*status 0$"));
}

TEST_F(HostDoctorBinary, OfAnotherMpichNeedsOnlyTheLibraryPath) {
  const std::string build = "mpicc.mpich -Wl,--no-as-needed a.c";
  EXPECT_THAT(examine(build), AllOf(HasSubstr("needs no rebuild"), EndsWith("status 1"),
                                    HasSubstr("export LD_LIBRARY_PATH=" INSTALL_PREFIX "/lib")));
  EXPECT_THAT(examine(build, {{"LD_LIBRARY_PATH", INSTALL_PREFIX "/lib"}}), EndsWith("status 0"));
}

TEST_F(HostDoctorBinary, WithAnRpathNeedsMore) {
  EXPECT_THAT(examine(against("libmpi.so.12") + " -Wl,--disable-new-dtags,-rpath,$PWD"),
              ContainsRegex("through an RPATH.*chrpath"));
}

TEST_F(HostDoctorBinary, OfAnotherInterfaceOrStaticNeedsARebuild) {
  EXPECT_THAT(examine(against("libmpi.so.40")), ContainsRegex("built for Open MPI.*rebuild it"));
  EXPECT_THAT(examine(against("libmpi_cray.so.12")), HasSubstr("no library of that name"));
  EXPECT_THAT(examine("cc -static a.c"), ContainsRegex("linked statically.*rebuild it"));
  EXPECT_THAT(examine("cc -static-pie a.c"), HasSubstr("loads no MPI library"));
}

TEST(HostDoctor, AJobOnOneHostChecksItOnce) {
  const Outcome outcome = run(doctor(3, "", {{"CANDOR_LINK", "tcp"}}));
  EXPECT_TRUE(outcome.succeeded) << outcome;
  EXPECT_THAT(outcome.lines("Candor ", ", 3 ranks on "), SizeIs(1));
  EXPECT_THAT(outcome.lines("Verdict: healthy"), SizeIs(1));
}

TEST(HostDoctor, SrunWithoutPmiIsOneFinding) {
  const Outcome outcome = run(
      {"sh", "-c", "for task in 0 1 2; do SLURM_PROCID=$task SLURM_LOCALID=$task $0 doctor; done",
       bin + "candor"},
      {{"SLURM_STEP_NUM_TASKS", "3"}, {"SLURM_GTIDS", "0,1,2"}, {"CANDOR_LINK", "tcp"}});
  EXPECT_THAT(outcome.lines("Verdict: "), testing::ElementsAre(HasSubstr("broken"))) << outcome;
  EXPECT_THAT(outcome.output, ContainsRegex("srun started 3 tasks with no PMI.*--mpi=pmi2"));
}

TEST(SimulatedDoctor, MovesDataThroughEachKindOfPort) {
  const std::map<std::string, std::string> addresses{{"infiniband", "InfiniBand partition 0xffff"},
                                                     {"roce-only", "198.51.100.1, RoCE v2 IPv4"},
                                                     {"scif-cards", "SCIF, LID 1001"}};
  for (const auto& [scenario, address] : addresses) {
    const Simulation outcome = simulate(scenario, doctor(1));
    EXPECT_THAT(outcome.output, AllOf(HasSubstr(address), HasSubstr("1 MiB read, intact"),
                                      HasSubstr("Verdict: healthy")));
    EXPECT_GE(outcome.counted.at("read_bytes"), 1 << 20);
  }
}

TEST(SimulatedDoctor, NamesWhatIsWrongWithAHost) {
  const std::map<std::string, std::string> findings{
      {"no-stack", "ib_uverbs is not loaded.*modprobe ib_uverbs"},
      {"small-mtt", "warning +mtt +only 8 MiB.*log_num_mtt=25"},
      {two_hosts(device(R"({"state": "down"})"), plain), "mlx5_0:1 +down.*explain port-down"},
      {two_hosts(device(R"({"state": "init"})"), plain), "explain no-subnet-manager"},
      {two_hosts(R"({"name": "mlx5_0", "provider": false})", plain),
       "does not list mlx5_0.*ibverbs-providers"},
      {two_hosts(R"({"name": "mlx5_0", "node": "forbidden"})", plain), "Permission denied.*uverbs"},
      {two_hosts(plain, plain, R"({"kind": "modify_qp", "errno": "EINVAL"})"),
       "warning +loopback +mlx5_0:1: .*ibv_modify_qp"},
  };
  for (const auto& [fabric, finding] : findings) {
    EXPECT_THAT(
        simulate(fabric, doctor(1)).output,
        AllOf(ContainsRegex(finding), HasSubstr("Verdict: degraded"), EndsWith("status 1")));
  }
}

TEST(SimulatedDoctor, ExplainsABlockedUserfaultfd) {
  std::jthread([] {
    ASSERT_TRUE(forbid_userfaultfd());
    EXPECT_THAT(simulate("infiniband", doctor(1)).output,
                ContainsRegex("warning +memory watch +registrations are not cached.*"
                              "found: a seccomp filter.*fix: .user. allow userfaultfd"));
  }).join();
}

TEST(SimulatedDoctor, FindsForkGuardedOnlyOnAnOldKernel) {
  Job job = doctor(1);
  EXPECT_THAT(simulate("infiniband", job).output, HasSubstr("the kernel copies pinned pages"));
  job.wrapper.insert(job.wrapper.begin(), {"setarch", "--uname-2.6"});
  EXPECT_THAT(simulate("infiniband", job).output, HasSubstr("a child does not inherit"));
}

TEST(SimulatedDoctor, MeasuresEveryPairOfAHealthyJob) {
  const Simulation outcome = simulate("infiniband", doctor(8, "--json"));
  ASSERT_TRUE(outcome.succeeded) << outcome;
  EXPECT_THAT(outcome.output, HasSubstr("round 3 of 3"));
  const auto found = json_in(outcome);
  EXPECT_EQ(found["verdict"], "healthy");
  EXPECT_EQ(found["sampled"], false);
  EXPECT_EQ(found["hosts"].size(), 4);
  for (const auto& host : found["hosts"]) EXPECT_EQ(host["ranks"], 2);
  EXPECT_EQ(found["pairs"].size(), 6);
  for (const auto& pair : found["pairs"]) {
    EXPECT_EQ(pair["link"], "rdma");
    EXPECT_GT(pair["latency_us"], 0);
    EXPECT_GT(pair["megabytes_per_second"], 0);
  }
}

TEST(SimulatedDoctor, SamplesOnRequestAndFindsHostsThatDiffer) {
  const Simulation outcome = simulate(
      R"({"hosts": [{"names": ["n1", "n2"], "devices": [{"name": "mlx5_0"}]},
                    {"names": ["n3"], "devices": [{"name": "mlx5_0", "ports": [{"mtu": 2048}]}]},
                    {"names": ["n4"], "rdma_stack": false}]})",
      doctor(4, "--peers 1", {}, "[ $(hostname) != n2 ] || export CANDOR_QP_TIMEOUT=99"));
  EXPECT_THAT(outcome.output,
              AllOf(HasSubstr("a sample of 2 of the 6 pairs"), HasSubstr("tcp*"),
                    ContainsRegex("error +setting +CANDOR_QP_TIMEOUT is '99'[^\n]*\n +where: n2\n"),
                    ContainsRegex("warning +rdma [^\n]*\n +where: n4\n"),
                    ContainsRegex("mlx5_0:1 +differs on n3\n"), EndsWith("status 1")));
  EXPECT_THAT(outcome.reports(), testing::IsEmpty());
}

TEST(SimulatedDoctor, MarksThePairWhosePathFails) {
  EXPECT_THAT(simulate("scif-cards", doctor(3)).output,
              AllOf(ContainsRegex("2 node1-mic0 +rdma +\\. +tcp\\*\n"),
                    HasSubstr("node1-mic0 and node1-mic1: tcp"), HasSubstr("Verdict: degraded")));
}

TEST(SimulatedDoctor, GetsPastHostsThatFirewallsCutOff) {
  const char* firewalls = R"(case $(hostname) in
      node2) ip rule add to 192.0.2.3 prohibit;;
      node3) ip rule add to 192.0.2.2 prohibit;;
      node4) ip rule add dport 5000 prohibit;; esac)";
  const Simulation outcome = simulate(
      "infiniband", doctor(4, "--timeout 3", {{"CANDOR_PORT_RANGE", "5000:5000"}}, firewalls));
  EXPECT_THAT(outcome.output,
              AllOf(ContainsRegex("2 node2 +rdma +\\. +failed\\*\n"),
                    HasSubstr("1 of the 4 ranks did not reach rank 0"),
                    ContainsRegex("on node4\n.*cannot reach rank 0"), EndsWith("status 1")));
}

TEST(GuestDoctor, MovesDataThroughSoftRoce) {
  const Outcome outcome = run(Words{bin + "candor", "doctor"});
  EXPECT_THAT(outcome.output,
              AllOf(ContainsRegex("ok +loopback +rxe0:1: 256 KiB sent, 1 MiB read, intact"),
                    HasSubstr("RoCE v2 IPv4"), ContainsRegex("ok +memory watch"),
                    ContainsRegex("ok +fork"), EndsWith("status 0")));
  EXPECT_GT(outcome.rdma_packets, 0);
}

TEST(GuestDoctor, NamesALowMemlockLimit) {
  Words command = memlock("65536");
  command.insert(command.end(), {bin + "candor", "doctor"});
  EXPECT_THAT(run(command).output,
              ContainsRegex("warning +memlock +only 64 KiB.*explain memlock-low.*status 1$"));
}

}  // namespace
}  // namespace candor
