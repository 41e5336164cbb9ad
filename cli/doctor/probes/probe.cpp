#include "cli/doctor/probes/probe.h"

#include <unistd.h>

#include "cli/doctor/encoding.h"
#include "connmgr/hardware.h"
#include "diag/text.h"

namespace candor::cli::doctor {

Result<ExitStatus> run_probe(const std::string& name, const fs::path& prefix, int ranks) {
  const Subject subject{prefix, ranks, load_settings(site_file(prefix), environ)};
  if (name == "system") {
    check_system(subject);
  } else if (name == "adapters") {
    check_stack(subject);
    check_ports(subject);
  } else if (name == "memory") {
    check_memory(subject);
  } else if (name == "loopback") {
    check_loopback(subject);
  } else if (name == "libfabric") {
    check_libfabric(subject);
  } else {
    return fail("there is no probe '{}'", name);
  }
  return ExitStatus::success;
}

candor::Result<Ports> Subject::ports() const {
  if (settings().link == LinkChoice::tcp || settings().link == LinkChoice::ofi) return {};
  return connmgr::Hardware::open(settings()).and_then(&connmgr::Hardware::read_ports);
}

Level Subject::without_rdma() const {
  if (settings().link == LinkChoice::automatic) return Level::warning;
  return settings().link == LinkChoice::verbs ? Level::error : Level::note;
}

void Subject::tell(Check check) const {
  if (check.level == Level::warning && settings().mute.contains(check.code)) {
    check.level = Level::note;
    check.text += " (muted)";
  }
  // The line starts afresh, in case a library has left one unfinished.
  write_all(STDOUT_FILENO, '\n' + encode(check));
}

std::string port_name(const connmgr::Port& port) {
  return fmt::format("{}:{}", port.device, port.number);
}

}  // namespace candor::cli::doctor
