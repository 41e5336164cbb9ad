#include "netmod/engine/packer.h"

namespace candor::engine {
namespace {

using namespace std::chrono_literals;

// With time for the service thread to wake, this keeps the promise of one millisecond.
constexpr auto longest_hold = 600us;
constexpr auto alarm_retry = 100us;
constexpr auto longest_backoff = 20ms;

// A post that takes longer has gone through the kernel.
constexpr Clock::duration cheap_post = 1500ns;
constexpr unsigned first_samples = 8;
constexpr unsigned posts_per_sample = 16;

// Cheap posts put a halo wholly on the wire before the computation begins. The first few to a peer
// find the caches cold, and get the benefit of the doubt. Packing the second of only two messages
// would save no post, and cost an alarm.
unsigned most_unpacked(const Peer& peer) {
  const bool cheap = peer.posts < first_samples || peer.post_cost < cheap_post;
  return std::max(cheap ? peer.thresholds.unpacked : 1, peer.end_of_pair ? 2U : 1U);
}

// On the long side: a link that is slow to post is slow for each packet too.
Clock::duration time_to_flush(const Peer& peer) {
  constexpr uint64_t packet = 1024;
  return peer.post_cost * static_cast<Clock::rep>(1 + peer.outbox.unsent() / packet);
}

bool continues_burst(const Peer& peer) {
  return Clock::now() - peer.last_post < std::max<Clock::duration>(4 * peer.post_cost, 5us);
}

}  // namespace

void Packer::start_or_continue_burst(Peer& peer) {
  if (peer.connection == nullptr) return await_connection(peer);
  if (std::exchange(peer.burst_epoch, epoch_) != epoch_ || !continues_burst(peer))
    peer.burst_length = 0;
  const bool budget_spent = peer.burst_length >= most_unpacked(peer);
  if ((in_progress_ || budget_spent) && peer.outbox.unsent() < peer.thresholds.batch) {
    enlist(peer);
    if (in_progress_) return;
    peer.end_of_pair = peer.burst_length == 1 ? peer.outbox.end() : 0;
    return ensure_alarm();
  }
  post(peer);
}

void Packer::wrote_ahead(Peer& peer) {
  if (!peer.is_linked()) {
    enlist(peer);
    if (!in_progress_) ensure_alarm();
  }
  wrote(peer);
}

bool Packer::goes_alone(const Peer& peer, size_t size) const {
  const bool saves_a_copy = size > peer.thresholds.batch / 2 && !peer.thresholds.copies_anyway;
  return !peer.is_linked() &&
         (saves_a_copy || peer.burst_epoch != epoch_ || !continues_burst(peer));
}

void Packer::send_alone(Peer& peer) {
  flush(peer);
  peer.burst_epoch = epoch_;
  peer.burst_length = 1;
  peer.last_post = Clock::now();
}

void Packer::post(Peer& peer) {
  constexpr uint64_t small_post = 2048;
  const bool sample = peer.outbox.unsent() <= small_post &&
                      (++peer.posts <= first_samples || peer.posts % posts_per_sample == 0);
  const auto start = sample ? Clock::now() : Clock::time_point();
  ++peer.burst_length;
  flush(peer);
  peer.last_post = Clock::now();
  // Preemption only ever lengthens a sample.
  if (sample) peer.post_cost = std::min(peer.last_post - start, peer.post_cost);
}

void Packer::flush(Peer& peer) {
  if (!try_flush(peer)) ensure_alarm();
}

void Packer::enlist(Peer& peer) {
  if (peer.connection == nullptr) return await_connection(peer);
  if (!peer.is_linked()) waiting_.push_back(peer);
}

void Packer::await_connection(Peer& peer) {
  peer.flushed_at = peer.outbox.end();
  if (!peer.broken && !std::exchange(peer.called, true)) owner_.call(peer.rank);
}

bool Packer::try_flush(Peer& peer) {
  if (peer.is_linked()) {
    if (peer.outbox.end() != peer.end_of_pair) peer.end_of_pair = 0;
    if (&waiting_.front() == &waiting_.back()) withdraw_alarm(time_to_flush(peer));
  }
  peer.flushed_at = peer.outbox.end();
  peer.packed = 0;
  peer.flush_promised = false;
  if (peer.connection == nullptr || !peer.connection->flush()) {
    enlist(peer);
    return peer.connection == nullptr;
  }
  peer.unlink();
  return true;
}

// Says whether any bytes left. The caller sees to an alarm for the rest.
bool Packer::flush_waiting() {
  overdue_.store(false, std::memory_order_relaxed);
  has_waiting_.store(false, std::memory_order_relaxed);
  bool moved = false;
  for (auto next = waiting_.begin(); next != waiting_.end();) {
    Peer& peer = *next++;
    const uint64_t sent = peer.outbox.sent();
    try_flush(peer);
    moved |= peer.outbox.sent() != sent;
  }
  return moved;
}

void Packer::flush_all() {
  flush_waiting();
  if (!waiting_.empty()) ensure_alarm();
}

// While bursts keep coming, the alarm is pushed back before it rings, and wakes nobody.
void Packer::ensure_alarm() {
  has_waiting_.store(true);
  const auto now = Clock::now();
  if (armed_.load() && alarm_time_ >= now + longest_hold / 4 && alarm_time_ <= now + longest_hold)
    return;
  alarm_time_ = now + longest_hold;
  backoff_ = {};
  armed_.store(true);
  owner_.set_alarm(longest_hold);
}

// Ringing for nothing would take the core from this thread, which is about to be busy for `span`.
void Packer::withdraw_alarm(Clock::duration span) {
  has_waiting_.store(false, std::memory_order_relaxed);
  if (!armed_.load() || Clock::now() + span + longest_hold / 4 < alarm_time_) return;
  armed_.store(false);
  owner_.cancel_alarm();
}

void Packer::on_alarm() {
  const bool moved = flush_waiting();
  if (waiting_.empty()) return;
  backoff_ = std::clamp<Clock::duration>(moved ? 0us : 2 * backoff_, alarm_retry, longest_backoff);
  has_waiting_.store(true);
  owner_.set_alarm(backoff_);
}

void Packer::on_alarm_without_lock() {
  overdue_.store(true, std::memory_order_relaxed);
  owner_.set_alarm(alarm_retry);
}

}  // namespace candor::engine
