// Reads one RDMA port's addresses and limits, or the reason why it cannot be used.
#pragma once

#include <chrono>

#include "connmgr/interfaces.h"
#include "connmgr/path.h"
#include "diag/clock.h"

namespace candor::connmgr {

struct PortFacts {
  Port port;
  unsigned megabits = 0;
};

// On mlx5, each of a table's 128 entries takes a firmware command to read, so it is read seldom.
struct KnownKeys {
  std::vector<PartitionKey> keys;
  Clock::time_point expiry;
};

// Refuses a device that will never do, whatever the state of its ports.
Result<> check_device(const verbs::Device& device);

// `interfaces` tell the subnets of RoCE addresses.
Result<PortFacts> read_port(const verbs::Device& device, uint8_t number, const Settings& settings,
                            const std::vector<Interface>& interfaces, KnownKeys& known);

}  // namespace candor::connmgr
