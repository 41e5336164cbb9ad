// The checks of one host. Each probe is a process of its own, which prints its checks as it goes.
#pragma once

#include "cli/doctor/check.h"
#include "cli/files.h"
#include "cli/subcommand.h"
#include "connmgr/path.h"
#include "diag/settings.h"
#include "diag/system_facts.h"

namespace candor::cli::doctor {

Result<ExitStatus> run_probe(const std::string& name, const fs::path& prefix, int ranks);

using Ports = std::vector<connmgr::Port>;

struct Subject {
  fs::path prefix;
  int ranks;  // on this host
  LoadedSettings loaded;

  const Settings& settings() const { return loaded.values; }
  // The ports that a job would use: none if CANDOR_LINK rules out verbs.
  candor::Result<Ports> ports() const;
  // How bad it is to be without RDMA.
  Level without_rdma() const;
  // Prints a check. A warning that the settings mute becomes a note.
  void tell(Check check) const;
};

// As CANDOR_DEVICE takes it.
std::string port_name(const connmgr::Port& port);

void check_system(const Subject& subject);
void check_stack(const Subject& subject);
void check_ports(const Subject& subject);
void check_memory(const Subject& subject);
void check_loopback(const Subject& subject);
void check_libfabric(const Subject& subject);

}  // namespace candor::cli::doctor
