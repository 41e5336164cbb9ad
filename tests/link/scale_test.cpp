// Many peers, on the simulated adapter, whose queues are exactly as deep as was asked.
#include <dlfcn.h>
#include <fmt/format.h>
#include <malloc.h>

#include <numeric>

#include "netmod/switchboard.h"
#include "tests/link/harness.h"
#include "tests/link/unheard.h"

namespace candor::link {
namespace {

uint64_t adapters_count(const char* name) {
  void* library = dlopen("libibverbs.so.1", RTLD_NOW);
  return reinterpret_cast<uint64_t (*)(const char*)>(dlsym(library, "simulator_counter"))(name);
}

template <typename Work>
size_t heap_growth(Work work) {
  const auto in_use = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };
  const size_t before = in_use();
  work();
  return in_use() - before;
}

class SimulatedScale : public LinkTest {
 protected:
  SimulatedScale() : LinkTest("verbs") {}
};

TEST_F(SimulatedScale, AbandonedHandshakesCostNoSharedBuffer) {
  const auto path = connmgr::choose_paths(*right.rdma->ports(), *left.rdma->ports()).paths.at(0);
  for (int handshake = 0; handshake < 200; ++handshake) {
    const auto end = right.rdma->open(right.add_stream(), path).value();
    ASSERT_TRUE(end->connect(end->endpoint()));
  }
  a.write(random_bytes(100, 1));
  EXPECT_TRUE(run_until([&] { return b.received == 100; }));
}

TEST_F(SimulatedScale, AnIncastOfAThousandAndItsAnswersOverrunNoQueue) {
  constexpr size_t senders = 1000;
  constexpr size_t size = 100'000;
  const uint64_t failed_before = adapters_count("failed_requests");
  std::deque<Side> others;
  std::vector<std::pair<RecordingStream*, RecordingStream*>> pairs;
  for (size_t i = 0; i < senders; ++i) {
    Side& other = i % 50 == 0 ? others.emplace_back("verbs") : others.back();
    pairs.emplace_back(&other.add_stream(), &right.add_stream());
    connect_rdma(other, *pairs.back().first, right, *pairs.back().second);
  }
  for (const bool inwards : {true, false}) {
    for (size_t i = 0; i < senders; ++i) {
      RecordingStream& from = *(inwards ? pairs[i].first : pairs[i].second);
      from.write(random_bytes(size, i));
      from.connection->flush();
    }
    for (size_t i = 0; i < senders; ++i) {
      const RecordingStream& to = *(inwards ? pairs[i].second : pairs[i].first);
      ASSERT_TRUE(run_until([&] {
        if (to.received == size) return true;
        for (Side& other : others) other.progress();
        return false;
      }));
      EXPECT_TRUE(to.arrived == random_bytes(size, i) && !to.failure) << i;
    }
  }
  EXPECT_GT(adapters_count("receiver_not_ready"), 0);
  EXPECT_EQ(adapters_count("queue_overruns"), 0);
  EXPECT_EQ(adapters_count("failed_requests"), failed_before);
}

TEST_F(SimulatedScale, APeerOfAHundredThousandCostsLittleMemory) {
  constexpr int ranks = 100'000;
  std::vector<int> hosts(ranks);
  for (int rank = 0; rank < ranks; ++rank) hosts[rank] = rank / 32;
  candor_host host{};
  host.fetch_card = [](int /*peer*/, char* card) {
    *fmt::format_to(card, "{:x},1,2,3,4000,192.0.2.1,198.51.100.1,2001:db8::1",
                    connmgr::wire_version) = '\0';
  };
  Unheard unheard;
  std::optional<Rank> rank;
  std::optional<engine::Engine> engine;
  std::optional<Switchboard> switchboard;
  const size_t silent = heap_growth([&] {
                          rank.emplace(candor_job{0, ranks, hosts.data(), true, true, false, "job"},
                                       host, LoadedSettings());
                          rank->loop = connmgr::EventLoop::create(rank->lock).value();
                          engine.emplace(ranks, rank->host, rank->settings.values, unheard);
                          switchboard.emplace(*rank, *engine, unheard);
                        }) /
                        ranks;

  const auto ports = *left.rdma->ports();
  const size_t known =
      heap_growth([&] {
        connmgr::Verdicts& verdicts = switchboard->connector().context().verdicts;
        for (int peer = 1; peer < ranks; ++peer) {
          ASSERT_TRUE(switchboard->pair_with_card(peer));
          engine->send(candor_message{.peer = peer});
          const auto& name = switchboard->connector().intern(fmt::format("node{}", hosts[peer]));
          const connmgr::Path path = connmgr::choose_paths(ports, ports).paths.at(0);
          verdicts.record(name, {path, path.mtu}, Clock::now());
        }
      }) /
      ranks;

  // A bare queue pair's memory is the provider's.
  constexpr size_t sample = 500;
  const connmgr::Path path = connmgr::choose_paths(ports, ports).paths.at(0);
  std::vector<verbs::QueuePair> bare;
  bare.reserve(sample);
  VerbsAdapter& adapter = static_cast<VerbsConnection*>(a.connection)->adapter();
  const size_t providers = heap_growth([&] {
    while (bare.size() < sample) bare.push_back(adapter.create_queue_pair().value());
  });
  const size_t connection = (heap_growth([&] {
                               for (size_t i = 0; i < sample; ++i)
                                 left.rdma->adopt(left.rdma->open(a, path).value());
                             }) -
                             providers) /
                            sample;

  std::printf("bytes for each peer: %zu never spoken to, %zu connected\n", silent,
              silent + known + connection);
  EXPECT_LE(silent, 128);
  EXPECT_GE(connection, sizeof(VerbsConnection));
  EXPECT_LE(silent + known + connection, 4096);
}

}  // namespace
}  // namespace candor::link
