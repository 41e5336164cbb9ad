// Chooses how two ranks reach each other over RDMA, from nothing but their lists of ports.
#pragma once

#include <string>
#include <vector>

#include "verbs/queue_pair.h"

namespace candor::connmgr {

enum class Fabric : uint8_t { infiniband, roce_v1, roce_v2, scif };

struct PortAddress {
  Fabric fabric = Fabric::infiniband;
  uint8_t index = 0;
  verbs::Gid gid{};
  uint8_t prefix_bits = 0;  // of the IP subnet, out of 128; 0 if that is unknown
};

struct PartitionKey {
  uint16_t index = 0;
  uint16_t value = 0;
};

struct Port {
  std::string device;
  uint8_t number = 0;
  uint16_t lid = 0;
  unsigned mtu = 0;
  bool needs_gids = false;
  uint8_t read_depth = 0;
  std::vector<PortAddress> addresses;
  std::vector<PartitionKey> pkeys;  // InfiniBand only
  uint16_t manager_lid = 0;         // likewise
  uint32_t longest_message = 1U << 30;
  unsigned tier = 0;  // lower is better for its owner, and equals are interchangeable
};

struct PathEnd {
  std::string device;
  uint8_t port = 0;
  uint16_t lid = 0;
  uint16_t pkey_index = 0;
  PortAddress address;
};

struct Path {
  PathEnd local;
  PathEnd remote;
  unsigned mtu = 0;
  bool global = false;
  uint8_t read_depth = 0;
  uint32_t longest_message = 0;
};

struct Refusal {
  Code code;
  std::string text;
};

struct PathChoice {
  std::vector<Path> paths;        // best first
  std::vector<Refusal> refusals;  // why each other pair of ports cannot talk
};

// Each list is in its owner's order of preference.
PathChoice choose_paths(const std::vector<Port>& local, const std::vector<Port>& remote);

// For a choice that has no path.
Failure explain_refusals(const PathChoice& choice);

Path reversed(Path path);
// Whether a path that came from a peer can be handed to an adapter.
bool is_sound(const Path& path);
std::string_view name_of(Fabric fabric);
std::string describe(const Path& path);
std::string describe(const Port& port);

}  // namespace candor::connmgr
