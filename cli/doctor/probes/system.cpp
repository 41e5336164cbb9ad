// What every link needs: a kernel, settings that make sense, an address and a port.
#include <sys/resource.h>
#include <sys/utsname.h>

#include <thread>

#include "cli/doctor/probes/probe.h"
#include "connmgr/socket.h"

namespace candor::cli::doctor {
namespace {

Check describe_system() {
  utsname kernel{};
  uname(&kernel);
  rlimit descriptors{};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  std::string distribution = kernel_value("/etc/os-release", "PRETTY_NAME=");
  std::erase(distribution, '"');
  // Like hosts differ by a few pages.
  const size_t kibibytes =
      std::strtoull(kernel_value("/proc/meminfo", "MemTotal:").c_str(), nullptr, 10);
  return fact("system",
              fmt::format("{}{}Linux {} {}, {} CPUs, {:.0f} GiB, {} descriptors", distribution,
                          distribution.empty() ? "" : ", ", kernel.release, kernel.machine,
                          std::thread::hardware_concurrency(),
                          static_cast<double>(kibibytes) / (1 << 20), descriptors.rlim_max));
}

void check_settings(const Subject& subject) {
  Words assignments;
  Words origins;
  for (const SettingSpec& spec : setting_specs()) {
    const auto given = subject.loaded.given_for(spec);
    if (!given) continue;
    assignments.push_back(fmt::format("{}={}", spec.name, given->text));
    origins.push_back(fmt::format("{} is from {}", spec.name, given->origin));
  }
  Check check = fact("settings", assignments.empty() ? "all defaults" : listed(assignments));
  check.details = origins;
  subject.tell(check);
  for (const Failure& failure : subject.loaded.unknown_names)
    subject.tell(fault("setting", failure, Level::warning));
  for (const Failure& failure : subject.loaded.bad_values)
    subject.tell(fault("setting", failure, Level::error));
}

Check check_interfaces(const Settings& settings) {
  const auto interfaces = connmgr::list_interfaces();
  if (!interfaces) return fault("interfaces", interfaces.error(), Level::error);
  Words addresses;
  Words names;
  for (const connmgr::IpAddress& address : addresses_to_publish(*interfaces, settings.interfaces)) {
    const auto owner = std::ranges::find(*interfaces, address, &connmgr::Interface::address);
    if (owner == interfaces->end()) continue;
    addresses.push_back(fmt::format("{} {}", owner->name, address.text()));
    names.push_back(fmt::format("{} (IPv{}, MTU {})", owner->name, address.is_v4() ? 4 : 6,
                                kernel_value(fs::path("/sys/class/net") / owner->name / "mtu")));
  }
  if (!addresses.empty())
    return {.name = "interfaces", .text = listed(addresses), .trait = listed(names)};
  if (settings.interfaces.items.empty()) {
    return fact("interfaces",
                "none is up that could reach another host, so jobs must stay on this one",
                Level::note);
  }
  for (const connmgr::Interface& interface : *interfaces)
    addresses.push_back(fmt::format("{} {}", interface.name, interface.address.text()));
  return fault("interfaces",
               {.code = Code::bad_setting,
                .cause = "CANDOR_IFACE leaves no interface that is up and can reach another host",
                .checked = addresses.empty() ? "none" : listed(addresses)},
               Level::error);
}

// Every rank listens on a port of its own.
Check check_listening(const Subject& subject) {
  const PortRange range = subject.settings().port_range;
  if (const int ports = range.high - range.low + 1; range.low != 0 && ports < subject.ranks) {
    return fault(
        "listening",
        {.code = Code::bad_setting,
         .cause = fmt::format("CANDOR_PORT_RANGE has {} ports for {} ranks", ports, subject.ranks),
         .fix = "(user) widen it to a port for each rank on a host"},
        Level::error);
  }
  if (const auto listening = connmgr::listen_on(range, true); !listening)
    return fault("listening", listening.error(), Level::error);
  return fact("listening", range.low == 0
                               ? "on any free TCP port"
                               : fmt::format("on TCP ports {} to {}", range.low, range.high));
}

}  // namespace

void check_system(const Subject& subject) {
  subject.tell(
      fact("install", fmt::format("Candor {} in {}", CANDOR_VERSION, subject.prefix.string())));
  subject.tell(describe_system());
  check_settings(subject);
  subject.tell(check_interfaces(subject.settings()));
  subject.tell(check_listening(subject));
}

}  // namespace candor::cli::doctor
