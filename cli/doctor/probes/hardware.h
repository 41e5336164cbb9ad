// The probes' one way to the ports that a job would use.
#pragma once

#include "cli/doctor/probes/probe.h"
#include "connmgr/ports.h"

namespace candor::cli::doctor {

// Nothing under CANDOR_LINK=tcp, where a job opens no adapter.
inline std::vector<connmgr::Port> ports_in_use(const Settings& settings) {
  if (settings.link == LinkChoice::tcp) return {};
  const auto hardware = connmgr::find_rdma_hardware(settings);
  return hardware ? hardware->ports : std::vector<connmgr::Port>();
}

inline std::string port_name(const connmgr::Port& port) {
  return fmt::format("{}:{}", port.device, port.number);
}

// Every adapter that opens, whether or not a job would use it.
std::vector<verbs::Device> open_adapters();

}  // namespace candor::cli::doctor
