// A scenario file, read and checked.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "tests/simulator/fabric/scenario.h"

namespace simulator {

using Parameters = std::map<std::string, uint32_t>;

// What a host shows only through its files.
struct HostFiles {
  uint32_t memory_gib = 64;
  std::map<std::string, Parameters> modules;
};

struct Description {
  Scenario scenario;
  std::vector<HostFiles> host_files;
};

// Throws an exception that says what is wrong.
Description read_description(const std::filesystem::path& file);

// Writes each host's /sys/class, /sys/module, /dev and /proc/meminfo under `folder`/NAME.
void write_host_files(const Description& description, const std::filesystem::path& folder);

// A named pipe below a host's folder, which stands for all of the adapter's ports.
std::filesystem::path port_counter(const Adapter& adapter, const std::filesystem::path& root);

}  // namespace simulator
