#include "cli/bench/placement.h"

#include <algorithm>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/predicate.hpp>

namespace candor::cli::bench {
namespace {

// Launchers hand host names to ssh and to shells, and read "a:2" as a count of ranks.
bool is_host_name(const std::string& name) {
  return !name.starts_with('-') && boost::all(name, boost::is_alnum() || boost::is_any_of("-._"));
}

Result<Words> parse_hosts(const std::string& list) {
  Words hosts = split_list(list);
  if (hosts.size() != 2) {
    return fail("--hosts needs two hosts, one for each rank, but '{}' has {}", list, hosts.size());
  }
  for (auto& host : hosts) {
    if (!is_host_name(host)) return fail("--hosts: '{}' is not a host name or IPv4 address", host);
  }
  if (boost::iequals(hosts[0], hosts[1])) hosts[1] = hosts[0];
  return hosts;
}

Result<Words> parse_launcher(const std::string& command) {
  auto words = split_command(command);
  if (!words) return fail("--launcher: {}", words.error());
  if (words->empty())
    return fail("--launcher is empty; give a command such as 'srun --mpi=pmi2 -N2 -n2'");
  return words;
}

bool is_loopback(const std::string& host) {
  return boost::iequals(host, "localhost") || host == "127.0.0.1";
}

}  // namespace

Result<Placement> choose_placement(const Options& options, bool has_rdma) {
  Placement placement;
  if (options.hosts) {
    const auto hosts = parse_hosts(*options.hosts);
    CANDOR_TRY(hosts);
    if (!std::ranges::all_of(*hosts, is_loopback)) placement.hosts = *hosts;
    placement.one_host = placement.hosts.empty() || hosts->front() == hosts->back();
  }
  if (options.launcher) {
    const auto launcher = parse_launcher(*options.launcher);
    CANDOR_TRY(launcher);
    placement.launcher = *launcher;
    placement.one_host = false;
  }

  if (options.link != "auto") {
    placement.link = options.link == name_of(Link::tcp) ? Link::tcp : Link::verbs;
  } else if (placement.one_host) {
    placement.link = has_rdma ? Link::verbs : Link::tcp;
  }
  if (placement.link == Link::verbs && placement.is_here() && !has_rdma) {
    return fail("--link verbs needs an active RDMA port, and this host has none");
  }
  return placement;
}

bool has_active_rdma_port(const fs::path& devices) {
  for (const auto& device : list_folder(devices)) {
    for (const auto& port : list_folder(device / "ports")) {
      if (read_file(port / "state").value_or("").starts_with("4: ACTIVE")) return true;
    }
  }
  return false;
}

}  // namespace candor::cli::bench
