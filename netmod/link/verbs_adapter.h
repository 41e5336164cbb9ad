// What all connections through one adapter share: queues, buffers and registrations.
#pragma once

#include <unordered_map>

#include "netmod/link/link.h"
#include "verbs/objects.h"
#include "verbs/queue_pair.h"

namespace candor::link {

class VerbsConnection;

constexpr uint32_t deepest_send_queue = 55;  // mlx4 adds 9 spare slots, and rounds up to 2^n

class VerbsAdapter final : private regcache::Registrar {
 public:
  struct Context {
    int ranks_on_host;
    regcache::MemoryWatch* watch;
    regcache::Cache* sibling;
    Warnings& warnings;
    const Log& log;
  };

  static Result<std::unique_ptr<VerbsAdapter>> open(const verbs::Device& device,
                                                    const Context& context);

  const verbs::Device& device() const { return device_; }
  regcache::Cache& registrations() { return cache_; }
  const PinnedBlock& proof_block() const { return buffers_.proof; }

  uint32_t pair_send_depth() const;
  Result<verbs::QueuePair> create_queue_pair();
  void enroll(uint32_t queue_pair, VerbsConnection& connection) {
    connections_[queue_pair] = &connection;
  }
  void withdraw(uint32_t queue_pair) { connections_.erase(queue_pair); }

  // When a queue pair fails, every request on it completes, signalled or not. So all of them count
  // against the completion queue, and the second half of it is only for signalled ones.
  bool can_post() const { return outstanding_ < send_depth_; }
  bool must_signal() const { return outstanding_ >= send_depth_ / 2; }
  void count_posted(bool signalled) {
    ++outstanding_;
    signals_awaited_ += signalled ? 1 : 0;
  }
  void count_retired(bool signalled) {
    --outstanding_;
    signals_awaited_ -= signalled ? 1 : 0;
  }

  FramePool& send_pool() { return buffers_.sends; }

  // Without a shared receive queue, each pair keeps a few frames from the same pool.
  bool shares_receives() const { return receives_ != nullptr; }
  std::vector<FrameBuffer*> take_own_receives();
  void return_own_receives(const std::vector<FrameBuffer*>& buffers);
  // To the shared queue if `pair` is null.
  Result<> post_receives(std::span<FrameBuffer* const> buffers, ibv_qp* pair);

  // These deliver nothing to the engine, so either thread may call them.
  bool reap_sends();
  void reap_all();
  void read_events();
  void transfer_finished(VerbsConnection& connection, uint64_t token) {
    finished_transfers_.emplace_back(&connection, token);
  }

  void forget_transfers(const VerbsConnection& connection);

  bool poll();

 private:
  VerbsAdapter(const verbs::Device& device, verbs::ProtectionDomain domain, const Context& context);
  Result<> create_queues();
  Result<> create_buffers();
  Result<std::unique_ptr<regcache::Pinned>> pin(void* address, size_t length,
                                                regcache::Access access) override;

  std::span<ibv_wc> harvest(ibv_cq& queue, std::span<ibv_wc> space);
  bool reap_receives(Delivery delivery);
  Result<> refill_shared_queue();
  Result<> reserve_own_receives();
  void break_all(const Failure& failure);
  VerbsConnection* find(uint32_t queue_pair) const;

  const verbs::Device& device_;
  const Log& log_;
  verbs::ProtectionDomain domain_;
  regcache::Cache cache_;
  Buffers buffers_{cache_};
  verbs::CompletionQueue send_completions_;
  verbs::CompletionQueue receive_completions_;
  verbs::SharedReceiveQueue receives_;
  int send_depth_;
  int receive_depth_;
  int outstanding_ = 0;
  int signals_awaited_ = 0;
  unsigned polls_ = 0;
  std::optional<Failure> failure_;  // after which it takes no new connection
  std::unordered_map<uint32_t, VerbsConnection*> connections_;
  std::vector<std::pair<VerbsConnection*, uint64_t>> finished_transfers_;
};

}  // namespace candor::link
