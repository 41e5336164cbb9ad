// The part of scripts/simulate that understands scenarios.
#include <csignal>
#include <fstream>
#include <iostream>
#include <thread>

#include "tests/simulator/fabric/fabric.h"
#include "tests/simulator/setup/description.h"

namespace simulator {
namespace {

// Prints the hosts' names.
void create(const std::filesystem::path& folder, const std::filesystem::path& scenario) {
  const Description description = read_description(scenario);
  Fabric::create(folder / "fabric", description.scenario);
  write_host_files(description, folder / "hosts");
  for (const Host& host : description.scenario.hosts) std::cout << host.name.data() << '\n';
}

void print_counters(const std::filesystem::path& folder) {
  Fabric::attach(folder / "fabric");
  for (const CounterName& counter : counter_names) {
    uint64_t value = 0;
    for (const Endpoint* each = fabric().endpoints; each != nullptr; each = each->next) {
      value = counter.combine(value, each->counters);
    }
    std::cout << counter.name << ' ' << value << '\n';
  }
  std::cout << "faults " << fabric().faults_struck << '\n';
}

// Gives each reader of the pipe the count that a port has in sysfs, in its unit of 4 bytes.
void serve_port_counter(const Adapter& adapter, const std::filesystem::path& pipe) {
  for (std::ofstream reader(pipe); reader; reader = std::ofstream(pipe)) {
    uint64_t bytes = 0;
    for (const Endpoint* each = fabric().endpoints; each != nullptr; each = each->next) {
      if (&each->adapter == &adapter) bytes += each->counters.posted_bytes;
    }
    reader << bytes / 4 << std::endl;
    reader.close();
    // Or the same reader would be served again.
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

void serve_port_counters(const std::filesystem::path& folder) {
  Fabric::attach(folder / "fabric");
  std::signal(SIGPIPE, SIG_IGN);
  std::vector<std::jthread> servers;
  for (const Adapter& adapter : fabric().scenario.adapters) {
    const auto root = folder / "hosts" / fabric().scenario.hosts[adapter.host].name.data();
    servers.emplace_back(serve_port_counter, std::cref(adapter), port_counter(adapter, root));
  }
}

}  // namespace
}  // namespace simulator

int main(int argc, char** argv) try {
  const std::string_view action = argc > 1 ? argv[1] : "";
  if (action == "create" && argc == 4) {
    simulator::create(argv[2], argv[3]);
  } else if (action == "counters" && argc == 3) {
    simulator::print_counters(argv[2]);
  } else if (action == "serve" && argc == 3) {
    simulator::serve_port_counters(argv[2]);
  } else {
    throw std::runtime_error(
        "usage: simulator_setup create FOLDER SCENARIO | counters FOLDER | serve FOLDER");
  }
} catch (const std::exception& error) {
  std::cerr << "simulate: " << error.what() << '\n';
  return 1;
}
