#include "connmgr/evictor.h"

namespace candor::connmgr {
namespace {

using namespace std::chrono_literals;

constexpr auto shortest_period = 10ms;
constexpr auto longest_period = 320ms;
constexpr int most_partings = 32;  // each holds a socket

bool is_over(const Tally& tally, const Caps& caps) {
  return tally.rdma > caps.rdma || tally.tcp > caps.tcp || tally.rdma + tally.tcp > caps.all;
}

int& count_of(Tally& tally, const Pair& pair) {
  return pair.carrier() == Carrier::rdma ? tally.rdma : tally.tcp;
}

}  // namespace

void Evictor::check() {
  if (timer_ || stopped_ || !is_over(tally_, caps_)) return;
  timer_ = loop_.after(shortest_period, [this] { sweep(shortest_period); });
}

bool Evictor::lower_rdma_cap() {
  if (tally_.rdma == 0) return false;
  caps_.rdma = std::min(caps_.rdma, std::max(tally_.rdma * 3 / 4, 1));
  timer_.reset();
  check();
  return !stopped_ && tally_.rdma > caps_.rdma;
}

void Evictor::stop() {
  stopped_ = true;
  timer_.reset();
}

void Evictor::sweep(Clock::duration period) {
  Tally staying = tally_;
  int partings = 0;
  std::multimap<unsigned, Pair*, std::greater<>> longest_idle_first;
  for (auto& [peer, pair] : pairs_) {
    partings += pair.is_parting() ? 1 : 0;
    if (pair.carrier() == Carrier::none) continue;
    if (pair.is_parting()) --count_of(staying, pair);
    if (const unsigned looks = pair.look_for_idleness()) longest_idle_first.emplace(looks, &pair);
  }
  for (const auto& [looks, pair] : longest_idle_first) {
    const int cap = pair->carrier() == Carrier::rdma ? caps_.rdma : caps_.tcp;
    if (partings >= std::clamp(caps_.tcp / 4, 1, most_partings)) break;
    if (count_of(staying, *pair) <= cap && staying.rdma + staying.tcp <= caps_.all) continue;
    --count_of(staying, *pair);
    ++partings;
    pair->part();
  }
  timer_.reset();
  if (!is_over(tally_, caps_)) return;
  const auto next = longest_idle_first.empty()
                        ? std::min<Clock::duration>(2 * period, longest_period)
                        : shortest_period;
  timer_ = loop_.after(next, [this, next] { sweep(next); });
}

}  // namespace candor::connmgr
