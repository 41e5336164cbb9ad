// One process's opening of one adapter, as the other processes see it.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>

#include "tests/simulator/fabric/counters.h"
#include "tests/simulator/fabric/ring.h"
#include "tests/simulator/fabric/scenario.h"

namespace simulator {

// What an adapter has a limited number of, for all its processes together.
enum class Resource { mtt_entries, regions, queue_pairs, completion_queues };
using Holdings = std::array<uint64_t, 4>;

struct Notice {
  std::optional<ibv_event_type> event;  // none for a completion on an armed queue
  void* subject = nullptr;              // in the endpoint's process
};

struct Endpoint {
  explicit Endpoint(const Adapter& opened);

  bool is_alive() const { return life.is_held(); }

  // Needs `mutex`.
  void notify(Notice notice);

  void wake();
  // Returns at once if wake() was called since `doorbell` held `seen`.
  void sleep(uint32_t seen, std::chrono::nanoseconds longest);

  const Adapter& adapter;
  pid_t process;
  Endpoint* next = nullptr;
  SharedMutex life;  // held by the endpoint's own thread for as long as it is open
  Holdings holdings{};

  // Guards this endpoint's queue pairs and regions, taking its receives, and adding to its
  // completion queues and notices. Nobody holds two of these at once.
  alignas(64) SharedMutex mutex;
  alignas(64) Counters counters;
  std::atomic<uint32_t> doorbell = 0;
  Ring<Notice> notices{1 << 15};
};

}  // namespace simulator
