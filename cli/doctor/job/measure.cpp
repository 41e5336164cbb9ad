#include "cli/doctor/job/measure.h"

#include <algorithm>

#include "cli/doctor/job/link_meter.h"

namespace candor::cli::doctor {
namespace {

constexpr size_t small_bytes = 8;
constexpr int small_trips = 200;
constexpr size_t large_bytes = size_t{4} << 20;
constexpr int large_trips = 5;

struct Buffers {
  std::vector<char> out = std::vector<char>(large_bytes);
  std::vector<char> in = std::vector<char>(large_bytes);
};

// The one-way time of the best trip: other work on the hosts only ever adds to it.
Result<double> ping_pong(Buffers& buffers, int peer, bool leads, size_t size, int trips,
                         Deadline deadline) {
  const auto out = std::span(buffers.out).first(size);
  const auto in = std::span(buffers.in).first(size);
  const auto send = [&] { return send_bytes(peer, Tag::measurement, out, deadline); };
  const auto receive = [&] { return receive_bytes(peer, Tag::measurement, in, deadline); };
  auto best = Clock::duration::max();
  for (int trip = 0; trip < trips; ++trip) {
    const auto start = Clock::now();
    const auto done = leads ? send().and_then(receive) : receive().and_then(send);
    CANDOR_TRY(done);
    best = std::min(best, Clock::now() - start);
  }
  if (!std::ranges::equal(in, out)) return fail("a message of {} bytes arrived changed", size);
  return std::chrono::duration<double>(best).count() / 2;
}

}  // namespace

Pair measure(int rank, int peer, Deadline deadline) {
  static std::list<Buffers> in_use;  // those of a failed pair stay
  Buffers& buffers = in_use.emplace_back();
  for (size_t at = 0; at < large_bytes; ++at) buffers.out[at] = static_cast<char>(at % 251 + 1);

  const auto latency = ping_pong(buffers, peer, rank < peer, small_bytes, small_trips, deadline);
  if (!latency) return {.failure = latency.error()};
  const uint64_t tcp_before = tcp_bytes_received();
  const auto large = ping_pong(buffers, peer, rank < peer, large_bytes, large_trips, deadline);
  if (!large) return {.failure = large.error()};
  in_use.pop_back();
  return {.link = tcp_bytes_received() >= tcp_before + large_bytes ? "tcp" : "rdma",
          .latency_us = *latency * 1e6,
          .megabytes_per_second = large_bytes / *large / 1e6};
}

}  // namespace candor::cli::doctor
