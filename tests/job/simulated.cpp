#include "tests/job/simulated.h"

#include <fmt/format.h>

#include <fstream>

namespace candor {

Simulation simulate(const std::string& fabric, Job job) {
  const ScratchFolder folder;
  std::string scenario = fabric;
  if (fabric.starts_with('{')) std::ofstream(scenario = folder.path + "/fabric.json") << fabric;
  job.around = {CHECKOUT "/scripts/simulate", "--build", BUILD_DIR, "--counters",
                folder.path + "/counters",    scenario};
  job.environment.emplace("MPIR_CVAR_NOLOCAL", "0");
  Simulation outcome{run(job)};
  std::ifstream counters(folder.path + "/counters");
  for (std::string name; counters >> name;) counters >> outcome.counted[name];
  EXPECT_EQ(outcome.counted.at("complaints"), 0) << outcome;
  EXPECT_EQ(outcome.counted.at("queue_overruns"), 0) << outcome;
  return outcome;
}

std::string two_hosts(const std::string& first, const std::string& second,
                      const std::string& faults) {
  return fmt::format(
      R"({{"hosts": [{{"names": ["a"], "devices": [{}]}}, {{"names": ["b"], "devices": [{}]}}], "faults": [{}]}})",
      first, second, faults);
}

std::string device(const std::string& ports, const std::string& name) {
  return fmt::format(R"({{"name": "{}", "ports": [{}]}})", name, ports);
}

Job exchange(int ranks, Environment environment) {
  environment.emplace("CANDOR_LOG", "trace");
  return {{"exchange", "4857680"}, ranks, environment};
}

testing::AssertionResult passed_on_rdma(const Simulation& outcome, const Words& reports) {
  if (outcome.counted.at("read_bytes") >= 4857680 && outcome.lines("over tcp").empty()) {
    return passed(outcome, reports);
  }
  return testing::AssertionFailure() << "it did not stay on RDMA:\n" << outcome;
}

testing::AssertionResult crowd_passed(const Simulation& outcome, const Words& reports) {
  if (outcome.counted.at("read_bytes") + outcome.counted.at("sent_bytes") >= 21'000'000)
    return passed(outcome, reports);
  return testing::AssertionFailure() << "it did not stay on RDMA:\n" << outcome;
}

testing::AssertionResult passed_on_tcp(const Simulation& outcome, const Words& reports) {
  if (outcome.counted.at("sends") == 0) return passed(outcome, reports);
  return testing::AssertionFailure() << "it used RDMA:\n" << outcome;
}

}  // namespace candor
