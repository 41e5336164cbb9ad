// The part of scripts/simulate that understands scenarios.
#include <iostream>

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

}  // namespace
}  // namespace simulator

int main(int argc, char** argv) try {
  const std::string_view action = argc > 1 ? argv[1] : "";
  if (action == "create" && argc == 4) {
    simulator::create(argv[2], argv[3]);
  } else if (action == "counters" && argc == 3) {
    simulator::print_counters(argv[2]);
  } else {
    throw std::runtime_error("usage: simulator_setup create FOLDER SCENARIO | counters FOLDER");
  }
} catch (const std::exception& error) {
  std::cerr << "simulate: " << error.what() << '\n';
  return 1;
}
