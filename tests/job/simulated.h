// Jobs on the simulated adapter. Suites named Simulated* use these, and run on the host.
#pragma once

#include <map>

#include "tests/job/job.h"

namespace candor {

struct Simulation : Outcome {
  std::map<std::string, uint64_t> counted;  // by the adapters
};

// `fabric` is the name of a scenario in tests/scenarios, or the JSON of one.
Simulation simulate(const std::string& fabric, Job job);

// Two hosts, a and b, with these lists of devices.
std::string two_hosts(const std::string& first, const std::string& second,
                      const std::string& faults = "");
// One device, with these ports.
std::string device(const std::string& ports, const std::string& name = "mlx5_0");
inline const std::string plain = device("{}");

// Neighbours exchange several megabytes, and each connection is traced.
Job exchange(int ranks = 2, Environment environment = {});

// The job passed with exactly these reports, and RDMA reads carried its messages.
testing::AssertionResult passed_on_rdma(const Simulation& outcome, const Words& reports = {});
// In the scenario `crowd`, sends can take the whole budget, and frames then carry the messages.
testing::AssertionResult crowd_passed(const Simulation& outcome, const Words& reports = {});
testing::AssertionResult passed_on_tcp(const Simulation& outcome, const Words& reports);

}  // namespace candor
