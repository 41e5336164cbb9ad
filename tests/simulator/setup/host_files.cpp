#include <sys/stat.h>

#include <fstream>
#include <iomanip>
#include <sstream>

#include "tests/simulator/setup/description.h"

namespace simulator {
namespace {

namespace fs = std::filesystem;

void write(const fs::path& file, const std::string& line) {
  fs::create_directories(file.parent_path());
  if (!(std::ofstream(file) << line << std::endl)) {
    throw std::runtime_error("cannot write " + file.string());
  }
}

std::string meminfo(uint64_t memory_gib) {
  std::string text = "MemTotal:       " + std::to_string(memory_gib << 20) + " kB";
  std::ifstream real("/proc/meminfo");
  for (std::string line; std::getline(real, line);) {
    if (!line.starts_with("MemTotal:")) text += '\n' + line;
  }
  return text;
}

void write_host(const Host& host, const HostFiles& files, const fs::path& root) {
  for (const char* folder : {"sys/class", "sys/module", "dev"}) {
    fs::create_directories(root / folder);
  }
  write(root / "meminfo", meminfo(files.memory_gib));
  for (const auto& [module, parameters] : files.modules) {
    for (const auto& [name, value] : parameters) {
      write(root / "sys/module" / module / "parameters" / name, std::to_string(value));
    }
  }
  if (!host.has_rdma_stack) return;
  write(root / "sys/class/infiniband_verbs/abi_version", "6");
  fs::create_directories(root / "sys/class/infiniband");
}

void write_locality(const Adapter& adapter, const fs::path& device) {
  write(device / "numa_node", std::to_string(adapter.numa_node));
  if (adapter.cpus.none()) return;
  // In words of 32 bits, the highest first.
  std::ostringstream mask;
  for (size_t end = adapter.cpus.size(); end > 0; end -= 32) {
    const auto word = adapter.cpus >> (end - 32) & decltype(adapter.cpus)(UINT32_MAX);
    mask << std::hex << std::setfill('0') << std::setw(8) << word.to_ulong()
         << (end > 32 ? "," : "");
  }
  write(device / "local_cpus", mask.str());
  std::string list;
  for (size_t cpu = 0; cpu < adapter.cpus.size(); ++cpu) {
    if (adapter.cpus[cpu]) list += (list.empty() ? "" : ",") + std::to_string(cpu);
  }
  write(device / "local_cpulist", list);
}

void write_node(DeviceNode kind, const fs::path& node) {
  if (kind == DeviceNode::present) {
    // UCX wants a character device that it may read and write.
    fs::create_directories(node.parent_path());
    fs::create_symlink("/dev/null", node);
  } else if (kind == DeviceNode::forbidden) {
    write(node, "");
    fs::permissions(node, fs::perms::none);
  }
}

void write_adapter(const Adapter& adapter, const fs::path& root) {
  const std::string node = "uverbs" + std::to_string(adapter.index);
  write(root / "sys/class/infiniband_verbs" / node / "ibdev", adapter.name.data());
  const fs::path device = root / "sys/class/infiniband" / adapter.name.data() / "device";
  write_locality(adapter, device);
  fs::create_symlink(fs::path("/sys/bus/pci/drivers") / adapter.driver.data(), device / "driver");
  fs::create_directories(port_counter(adapter, root).parent_path());
  mkfifo(port_counter(adapter, root).c_str(), 0644);
  write_node(adapter.node, root / "dev/infiniband" / node);
}

}  // namespace

fs::path port_counter(const Adapter& adapter, const fs::path& root) {
  return root / "sys/class/infiniband" / adapter.name.data() / "ports/1/counters/port_xmit_data";
}

void write_host_files(const Description& description, const fs::path& folder) {
  const auto& hosts = description.scenario.hosts;
  for (size_t i = 0; i < hosts.size(); ++i) {
    write_host(hosts[i], description.host_files[i], folder / hosts[i].name.data());
  }
  for (const Adapter& adapter : description.scenario.adapters) {
    write_adapter(adapter, folder / hosts[adapter.host].name.data());
  }
}

}  // namespace simulator
