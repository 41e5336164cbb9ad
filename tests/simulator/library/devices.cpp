// Listing the devices of this process's host, and answering questions about them.
#include <algorithm>
#include <cstdio>
#include <cstring>
#include <system_error>

#include "tests/simulator/library/context.h"
#include "tests/simulator/library/faults.h"
#include "tests/simulator/library/routing.h"

namespace simulator {
namespace {

Device device_for(const Adapter& adapter) {
  Device device{{.node_type = IBV_NODE_CA, .transport_type = IBV_TRANSPORT_IB}, {}, &adapter};
  if (adapter.is_iwarp) {
    device.node_type = IBV_NODE_RNIC;
    device.transport_type = IBV_TRANSPORT_IWARP;
  }
  std::ranges::copy(adapter.name, device.name);
  std::snprintf(device.dev_name, sizeof device.dev_name, "uverbs%zu", adapter.index);
  std::snprintf(device.dev_path, sizeof device.dev_path, "/sys/class/infiniband_verbs/uverbs%zu",
                adapter.index);
  std::snprintf(device.ibdev_path, sizeof device.ibdev_path, "/sys/class/infiniband/%s",
                adapter.name.data());
  return device;
}

// The devices of all hosts, or null outside a simulation.
List<Device, most_adapters>* attach() try {
  const char* folder = std::getenv("SIMULATOR_FOLDER");
  if (folder == nullptr) return nullptr;
  Fabric::attach(std::string(folder) + "/fabric");
  static List<Device, most_adapters> devices;
  for (const Adapter& adapter : fabric().scenario.adapters) devices.push_back(device_for(adapter));
  return &devices;
} catch (const std::system_error& error) {
  std::fprintf(stderr, "simulator: %s\n", error.what());
  return nullptr;
}

List<Device, most_adapters>* all_devices() {
  static auto* const devices = attach();
  return devices;
}

bool is_listed(const Adapter& adapter) {
  return adapter.has_provider && adapter.node != DeviceNode::absent;
}

const Adapter& adapter_of(ibv_device* device) { return *static_cast<Device*>(device)->adapter; }

const Port& port_of(ibv_context* context, unsigned number) {
  const Port* port = context_of(context).adapter().port(number);
  require(port != nullptr);
  return *port;
}

// The older calls take a hole for a GID of zeros, and return -1 on failure.
int query_gid_or_hole(ibv_context* context, uint8_t port, int index, ibv_gid_entry& entry) {
  const int error = ibv_query_gid_ex(context, port, index, &entry, 0);
  return error == 0 || error == ENODATA ? 0 : -1;
}

}  // namespace
}  // namespace simulator

using namespace simulator;

ibv_device** ibv_get_device_list(int* num_devices) {
  auto* const devices = all_devices();
  ibv_device** list = nullptr;
  int count = 0;
  attempt([&] {
    require(devices != nullptr, ENOSYS);
    Name name{};
    gethostname(name.data(), name.size() - 1);
    const auto& hosts = fabric().scenario.hosts;
    const auto host = std::ranges::find(hosts, name, &Host::name);
    require(host != hosts.end() && host->has_rdma_stack, ENOSYS);
    list = new ibv_device* [devices->size() + 1] {};
    for (Device& device : *devices) {
      if (&hosts[device.adapter->host] == &*host && is_listed(*device.adapter))
        list[count++] = &device;
    }
  });
  if (num_devices != nullptr) *num_devices = count;
  return list;
}

// For tests, which find it with dlsym. All ones for an unknown name, or outside a simulation.
extern "C" [[gnu::visibility("default")]] uint64_t simulator_counter(const char* name) {
  const auto* counter = std::ranges::find(counter_names, name, &CounterName::name);
  if (counter == std::end(counter_names) || all_devices() == nullptr) return UINT64_MAX;
  const pid_t process = getpid();
  uint64_t value = 0;
  for (const Endpoint* each = fabric().endpoints; each != nullptr; each = each->next) {
    if (each->process == process) value = counter->combine(value, each->counters);
  }
  return value;
}

void ibv_free_device_list(ibv_device** list) { delete[] list; }

const char* ibv_get_device_name(ibv_device* device) { return device->name; }

int ibv_get_device_index(ibv_device* device) { return static_cast<int>(adapter_of(device).index); }

__be64 ibv_get_device_guid(ibv_device* device) { return adapter_of(device).limits.node_guid; }

int ibv_query_device(ibv_context* context, ibv_device_attr* device_attr) {
  *device_attr = context_of(context).adapter().limits;
  return 0;
}

int(ibv_query_port)(ibv_context* context, uint8_t port_num, _compat_ibv_port_attr* port_attr) {
  return attempt([&] {
    const Port& port = port_of(context, port_num);
    ibv_port_attr attributes = port.attributes;
    attributes.state = state_of(port);
    constexpr uint8_t polling = 2;
    constexpr uint8_t link_up = 5;
    attributes.phys_state = attributes.state == IBV_PORT_DOWN ? polling : link_up;
    if (attributes.state == IBV_PORT_INIT) attributes.lid = 0;
    attributes.max_vl_num = 1;
    std::memcpy(port_attr, &attributes, offsetof(ibv_port_attr, port_cap_flags2));
  });
}

// NOLINTNEXTLINE(readability-identifier-naming)
int _ibv_query_gid_ex(ibv_context* context, uint32_t port_num, uint32_t gid_index,
                      ibv_gid_entry* entry, uint32_t flags, size_t entry_size) {
  return attempt([&] {
    const Port& port = port_of(context, port_num);
    require(flags == 0 && entry_size >= sizeof *entry && gid_index < port.gids.size() &&
            !port.gids[gid_index].unreadable);
    const Gid* gid = gid_at(port, gid_index);
    require(gid != nullptr, ENODATA);
    *entry = {gid->value, gid_index, port_num, gid->type};
  });
}

int ibv_query_gid(ibv_context* context, uint8_t port_num, int index, ibv_gid* gid) {
  ibv_gid_entry entry{};
  const int result = query_gid_or_hole(context, port_num, index, entry);
  *gid = entry.gid;
  return result;
}

// Private to rdma-core, whose ibv_devinfo calls it.
extern "C" [[gnu::visibility("default")]] int ibv_query_gid_type(ibv_context* context, uint8_t port,
                                                                 int index, int* is_roce_v2) {
  ibv_gid_entry entry{};
  const int result = query_gid_or_hole(context, port, index, entry);
  *is_roce_v2 = entry.gid_type == IBV_GID_TYPE_ROCE_V2 ? 1 : 0;
  return result;
}

int ibv_query_pkey(ibv_context* context, uint8_t port_num, int index, __be16* pkey) {
  const int error = attempt([&] {
    const Port& port = port_of(context, port_num);
    require(index >= 0 && index < port.attributes.pkey_tbl_len);
    ++context_of(context).endpoint.counters.pkey_queries;
    *pkey = std::cmp_less(index, port.pkeys.size()) ? htobe16(port.pkeys[index]) : 0;
  });
  return error == 0 ? 0 : -1;
}
