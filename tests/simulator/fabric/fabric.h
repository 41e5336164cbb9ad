// The state of a whole simulation: one file, which every process maps.
#pragma once

#include <string>

#include "tests/simulator/fabric/table.h"

namespace simulator {

struct PairState;
struct RegionState;

using Clock = std::chrono::steady_clock;

struct Fabric {
  Fabric(std::span<std::byte> space, const Scenario& described);

  // Both throw std::system_error. The mapping lasts as long as the process.
  static void create(const std::string& file, const Scenario& scenario);
  static void attach(const std::string& file);

  // The endpoint is never freed, since others may be about to lock it.
  Endpoint& open(const Adapter& adapter);

  // False if the adapter has too few left.
  bool take(Endpoint& endpoint, Resource resource, uint64_t amount);
  void give_back(Endpoint& endpoint, Resource resource, uint64_t amount);

  int64_t elapsed_ms() const;
  bool is_now(const Window& window) const;

  Heap heap;  // first, since the members below allocate
  Scenario scenario;
  int cores;
  std::atomic<Clock::time_point> started{};
  std::atomic<Endpoint*> endpoints = nullptr;
  std::atomic<int> living_endpoints = 0;
  Table<PairState, 24, 0> queue_pairs;
  Table<RegionState, 32, 8> regions;
  std::array<std::atomic<uint64_t>, decltype(Scenario::faults)::static_capacity> occasions{};
  std::atomic<uint64_t> faults_struck = 0;

 private:
  SharedMutex mutex_;
  std::array<Holdings, most_adapters> taken_{};
};

// One address for all processes lets shared structures hold plain pointers.
// It lies just below where executables are loaded, which TSan leaves to the application too.
constexpr uintptr_t fabric_address = 0x5500'0000'0000;

inline Fabric& fabric() { return *reinterpret_cast<Fabric*>(fabric_address); }

}  // namespace simulator
