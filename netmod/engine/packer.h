// Decides when what was written for a peer leaves. A lone message goes at once. The rest of a burst
// waits for the next progress call, or for an alarm if the application has gone off to compute.
#pragma once

#include <atomic>

#include "netmod/engine/peer.h"

namespace candor::engine {

class Packer {
 public:
  explicit Packer(EngineOwner& owner) : owner_(owner) {}

  // After each message.
  void wrote(Peer& peer) {
    if (!peer.is_linked()) return start_or_continue_burst(peer);
    if (peer.outbox.end() - peer.flushed_at >= peer.thresholds.batch ||
        ++peer.packed == most_packed) [[unlikely]]
      post(peer);
    if (overdue_.load(std::memory_order_relaxed)) [[unlikely]]
      flush_all();
  }

  // After a record that nobody can be waiting for until this rank's next progress call.
  void wrote_ahead(Peer& peer);

  // Whether a large message is better sent from where it is than copied among others.
  bool goes_alone(const Peer& peer, size_t size) const;
  void send_alone(Peer& peer);

  // For what somebody is waiting on. Inside a progress call, that means at its end.
  void flush_soon(Peer& peer) { in_progress_ ? enlist(peer) : flush(peer); }
  void flush(Peer& peer);

  // Counts progress calls.
  uint64_t epoch() const { return epoch_; }
  bool in_progress() const { return in_progress_; }
  void begin_progress() {
    ++epoch_;
    in_progress_ = true;
    if (!waiting_.empty()) flush_waiting();
  }
  void end_progress() {
    in_progress_ = false;
    if (!waiting_.empty()) return flush_all();
    if (armed_.load(std::memory_order_relaxed)) withdraw_alarm({});
  }

  // On the service thread. Without the lock, it can only ask the application to flush.
  bool alarm_has_work() {
    armed_.store(false);
    return has_waiting_.load();
  }
  void on_alarm();
  void on_alarm_without_lock();

 private:
  // The peer can then work on these while more are written.
  static constexpr unsigned most_packed = 512;

  void start_or_continue_burst(Peer& peer);
  void post(Peer& peer);
  void enlist(Peer& peer);
  void await_connection(Peer& peer);
  bool try_flush(Peer& peer);
  bool flush_waiting();
  void flush_all();
  void ensure_alarm();
  void withdraw_alarm(Clock::duration span);

  EngineOwner& owner_;
  List<Peer> waiting_;
  uint64_t epoch_ = 1;
  bool in_progress_ = false;
  Clock::time_point alarm_time_;
  Clock::duration backoff_{};
  std::atomic<bool> armed_ = false;  // without it, `alarm_time_` means nothing
  // False during a flush, when the service thread could only keep trying for the lock.
  std::atomic<bool> has_waiting_ = false;
  std::atomic<bool> overdue_ = false;
};

}  // namespace candor::engine
