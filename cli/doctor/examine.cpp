#include "cli/doctor/examine.h"

#include "cli/doctor/encoding.h"
#include "connmgr/card.h"

namespace candor::cli::doctor {
namespace {

constexpr size_t most_stray_lines = 10;

struct Probe {
  const char* name;
  Level if_cut_short;
  const char* fix;
};

std::vector<Probe> probes() {
  const char* see_dmesg = "(administrator) look for the driver's messages in 'dmesg'";
  return {{"system", Level::error, see_dmesg},
          {"adapters", Level::error, see_dmesg},
          {"memory", Level::error, see_dmesg},
          {"loopback", Level::error, see_dmesg},
          {"libfabric", Level::note, "(administrator) see whether 'fi_info' fails too"}};
}

}  // namespace

Result<Host> examine_host(const std::filesystem::path& candor, int ranks, Seconds limit) {
  Host host{connmgr::host_name(), ranks};
  Words stray;  // such as libibverbs' own warnings
  for (const Probe& probe : probes()) {
    const Command command{
        {candor, "doctor", "--probe", probe.name, "--ranks", std::to_string(ranks)}};
    const auto ending = supervise(command, limit, [&](std::string_view line) {
      const auto check = decode<Check>(line);
      if (check) {
        host.checks.push_back(*check);
      } else if (!line.empty() && stray.size() < most_stray_lines &&
                 std::ranges::count(stray, line) == 0) {
        stray.emplace_back(line);
      }
      return check.has_value();
    });
    CANDOR_TRY(ending);
    if (ending->kind == Ending::Kind::succeeded) continue;
    host.checks.push_back(fact(probe.name, "the check " + ending->description, probe.if_cut_short));
    host.checks.back().fix = probe.fix;
  }
  if (!stray.empty())
    host.checks.push_back(
        {"messages", Level::note, "libraries printed this during the checks", stray});
  return host;
}

}  // namespace candor::cli::doctor
