// This host's RDMA adapters, and their ports in the order in which this rank prefers them.
#pragma once

#include <list>

#include "connmgr/ports.h"

namespace candor::connmgr {

class Hardware {
 public:
  // Fails, naming the layer that is missing, if no adapter could ever be used. Ranks with different
  // values of `turn` prefer different ones among equal ports.
  static Result<Hardware> open(const Settings& settings, unsigned turn = 0);

  const std::list<verbs::Device>& devices() const { return devices_; }

  // As they are now, best first. Never empty: the failure says what is wrong with each.
  Result<std::vector<Port>> read_ports() const;
  // For when a connection has failed, since a change of partitions may be why.
  void forget_partitions() {
    for (Allowed& port : allowed_) port.known_keys = {};
  }

 private:
  struct Allowed {
    const verbs::Device* device;
    uint8_t number;
    size_t users_order;
    int distance;
    mutable KnownKeys known_keys;
  };

  Hardware(const Settings& settings, unsigned turn) : settings_(&settings), turn_(turn) {}
  void add(verbs::Device device);

  const Settings* settings_;
  unsigned turn_;
  std::list<verbs::Device> devices_;
  std::vector<Allowed> allowed_;
  std::vector<Failure> refusals_;
};

}  // namespace candor::connmgr
