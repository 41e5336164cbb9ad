// What a scenario file describes, as plain data that can live in shared memory.
#pragma once

// The stand-in library exports whatever this header declares.
#pragma GCC visibility push(default)
#include <infiniband/verbs.h>
#pragma GCC visibility pop

#include <array>
#include <bitset>
#include <boost/container/static_vector.hpp>
#include <cstdint>
#include <optional>

namespace simulator {

constexpr size_t most_hosts = 128;
constexpr size_t most_adapters = 256;
constexpr int most_parts = 8;  // of one work request

template <typename T, size_t capacity>
using List = boost::container::static_vector<T, capacity>;
using Name = std::array<char, IBV_SYSFS_NAME_MAX>;
using HostSet = std::bitset<most_hosts>;

// In milliseconds since a device was first opened.
struct Window {
  int64_t from_ms = 0;
  int64_t until_ms = INT64_MAX;
};

struct Gid {
  ibv_gid value{};  // all zero in a hole
  ibv_gid_type type = IBV_GID_TYPE_IB;
  bool unreadable = false;
  Window window;
};

struct Port {
  size_t host = 0;
  size_t adapter = 0;
  uint8_t number = 0;
  ibv_port_attr attributes{};
  unsigned fabric = 0;   // no packet passes between fabrics
  unsigned segment = 0;  // a router joins the Ethernet segments of a fabric
  unsigned switch_mtu = 0;
  List<uint16_t, 16> pkeys;
  List<Gid, 16> gids;

  bool is_ethernet() const { return attributes.link_layer == IBV_LINK_LAYER_ETHERNET; }
};

enum class DeviceNode { present, absent, forbidden };

struct Adapter {
  size_t host = 0;
  size_t index = 0;
  Name name{};
  Name driver{};
  bool is_scif = false;
  bool is_iwarp = false;
  bool has_rc = true;
  bool has_provider = true;
  DeviceNode node = DeviceNode::present;
  int numa_node = -1;
  std::bitset<256> cpus;  // the nearest ones, or none if that is unknown
  ibv_device_attr limits{};
  uint32_t max_inline_data = 0;
  uint64_t mtt_entries = 0;  // 0 if it has no such table
  unsigned log_mtts_per_seg = 0;
  List<Port, 2> ports;

  const Port* port(unsigned number) const {
    return number >= 1 && number <= ports.size() ? &ports[number - 1] : nullptr;
  }
};

struct Host {
  Name name{};
  bool has_rdma_stack = true;
};

enum class FaultKind {
  port_down,
  no_link,
  drop,
  remote_access,
  lost_ack,
  cut_transfer,
  qp_fatal,
  target_qp_fatal,
  device_fatal,
  open_device,
  reg_mr,
  create_qp,
  modify_qp
};

struct Fault {
  FaultKind kind{};
  HostSet hosts;
  HostSet peers;
  Name device{};     // empty for any
  uint8_t port = 0;  // 0 for any
  Window window;
  uint64_t min_bytes = 0;
  uint64_t after = 0;
  uint64_t every = 1;
  uint64_t times = UINT64_MAX;
  std::optional<uint32_t> seed;  // of where it strikes within each run of `every`
  int error = 0;
};

struct Scenario {
  bool check_every_send = false;
  List<Fault, 64> faults;
  List<Host, most_hosts> hosts;
  List<Adapter, most_adapters> adapters;
};

inline unsigned mtu_bytes(ibv_mtu mtu) { return 128U << mtu; }

}  // namespace simulator
