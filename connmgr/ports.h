// Reads one RDMA port's addresses and limits, or the reason why it cannot be used.
#pragma once

#include "connmgr/interfaces.h"
#include "connmgr/path.h"

namespace candor::connmgr {

struct PortFacts {
  Port port;
  unsigned megabits = 0;
};

// Refuses a device that will never do, whatever the state of its ports.
Result<> check_device(const verbs::Device& device);

// `interfaces` tell the subnets of RoCE addresses.
Result<PortFacts> read_port(const verbs::Device& device, uint8_t number, const Settings& settings,
                            const std::vector<Interface>& interfaces);

}  // namespace candor::connmgr
