// What bounds registered memory, and whether registrations can be cached.

#include "cli/doctor/probes/probe.h"
#include "regcache/advice.h"
#include "regcache/memory_watch.h"

namespace candor::cli::doctor {
namespace {

using regcache::format_bytes;
using regcache::HostLimits;
using regcache::Limit;

// Whether a job would warn as soon as it met `limit`.
bool job_would_warn(Limit limit, const HostLimits& limits) {
  struct : Warnings {
    void warn(const Failure& /*failure*/, const std::string& /*now*/) override { heard = true; }
    bool heard = false;
  } listener;
  const Settings silent;
  const Log log(silent, 0);
  regcache::Adviser(limits, listener, log).note(limit, 1, false, [] { return Failure{}; });
  return listener.heard;
}

Check check_memlock(const HostLimits& limits, bool uses_rdma) {
  if (limits.memlock_bytes == regcache::unlimited) return fact("memlock", "unlimited");
  if (!uses_rdma)
    return fact("memlock", format_bytes(limits.memlock_bytes) + ", which matters only to RDMA");
  return fault("memlock", blame(Limit::memlock, limits, {}),
               job_would_warn(Limit::memlock, limits) ? Level::warning : Level::note);
}

Check check_table(const HostLimits& limits) {
  if (job_would_warn(Limit::translation_table, limits))
    return fault("mtt", blame(Limit::translation_table, limits, {}), Level::warning);
  if (const auto capacity = table_capacity(limits))
    return fact("mtt", fmt::format("{} can register {}", limits.device, format_bytes(*capacity)));
  if (limits.table.driver == regcache::TableDriver::none)
    return fact("mtt", limits.device + " has no translation table of a fixed size");
  return fact("mtt", limits.device + " does not show its table's size; a job learns it if it fills",
              Level::note);
}

Check check_watch(const Settings& settings, bool uses_rdma) {
  const std::string name = "memory watch";
  if (settings.registration_cache == Switch::off)
    return fact(name, "off, by CANDOR_REGISTRATION_CACHE", Level::note);
  const auto watch = regcache::MemoryWatch::start();
  if (watch) return fact(name, "userfaultfd passes its self-test, so registrations are cached");

  Check check = fact(name,
                     uses_rdma ? "registrations are not cached, so large messages are slower"
                               : "does not work, which matters only to RDMA",
                     uses_rdma ? Level::warning : Level::note);
  const bool filtered = kernel_value("/proc/self/status", "Seccomp:") == "2";
  const std::string unprivileged = kernel_value("/proc/sys/vm/unprivileged_userfaultfd");
  check.details = {
      "cause: " + watch.error().cause,
      fmt::format("found: {} seccomp filter; vm.unprivileged_userfaultfd is {}",
                  filtered ? "a" : "no", unprivileged.empty() ? "absent" : unprivileged)};
  const int error = watch.error().error_number;
  if (filtered && (error == EPERM || error == ENOSYS || error == EACCES)) {
    check.fix = "(user) allow userfaultfd in the container's or service's seccomp profile";
  } else if (error == EPERM && unprivileged == "0") {
    check.fix =
        "(administrator) run 'sysctl vm.unprivileged_userfaultfd=1', or Linux 5.11 or later";
  } else {
    check.fix = "(administrator) run Linux 5.19 or later, built with CONFIG_USERFAULTFD";
  }
  return check;
}

Check check_fork() {
  const verbs::ForkSafety safety = verbs::fork_safety();
  if (safety == verbs::ForkSafety::pages_copied)
    return fact("fork", "safe: the kernel copies pinned pages for the child");
  if (safety == verbs::ForkSafety::pages_withheld)
    return fact("fork", "safe for the parent; a child does not inherit registered pages");
  Check check = fact("fork", "not known to be safe", Level::note);
  check.fix = "(programmer) do not fork after MPI_Init; (administrator) run Linux 5.9 or later";
  return check;
}

}  // namespace

void check_memory(const Subject& subject) {
  const auto ports = subject.ports().value_or(Ports());
  subject.tell(check_memlock(regcache::gather_limits("", 0, subject.ranks), !ports.empty()));
  std::set<std::string> adapters;
  for (const connmgr::Port& port : ports) adapters.insert(port.device);
  for (const std::string& adapter : adapters)
    subject.tell(check_table(regcache::gather_limits(adapter, 0, subject.ranks)));
  subject.tell(check_watch(subject.settings(), !ports.empty()));
  if (!ports.empty()) subject.tell(check_fork());
}

}  // namespace candor::cli::doctor
