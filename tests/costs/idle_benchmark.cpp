// What a progress call costs when nothing moves, on the simulated adapter, by connected peers.
#include <benchmark/benchmark.h>

#include "tests/link/harness.h"

namespace candor::link {
namespace {

void idle_poll(benchmark::State& state) {
  Side hub("verbs");
  std::deque<Side> others;
  for (int64_t i = 0; i < state.range(0); ++i) {
    Side& other = i % 50 == 0 ? others.emplace_back("verbs") : others.back();
    connect_rdma(other, other.add_stream(), hub, hub.add_stream());
  }
  while (state.KeepRunning()) benchmark::DoNotOptimize(hub.rdma->poll());
}
BENCHMARK(idle_poll)->RangeMultiplier(10)->Range(1, 1000)->Iterations(10'000'000);

}  // namespace
}  // namespace candor::link
