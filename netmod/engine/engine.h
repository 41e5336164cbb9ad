// The protocol engine, written once for every link. All of it runs under the core lock.
#pragma once

#include "diag/counters.h"
#include "netmod/engine/accessor.h"
#include "netmod/engine/exposer.h"
#include "netmod/engine/receiver.h"
#include "netmod/engine/sender.h"

namespace candor::engine {

class Engine {
 public:
  Engine(int ranks, const candor_host& host, const Settings& settings, EngineOwner& owner);

  Receiver& receiver() { return receiver_; }
  Packer& packer() { return packer_; }
  Exposer& exposer() { return exposer_; }
  Accessor& accessor() { return accessor_; }

  Peer& peer(int rank) { return peers_[rank] ? *peers_[rank] : add_peer(rank); }
  // Processes of other jobs are numbered on from this job's ranks.
  int add_foreigner() {
    peers_.emplace_back();
    return static_cast<int>(peers_.size()) - 1;
  }
  void add_link(link::Link& link) { links_.push_back(&link); }
  const Peer* known_peer(int rank) const { return peers_[rank].get(); }

  candor_operation* send(const candor_message& message) {
    Peer& to = peer(message.peer);
    count_send(message.size);
    if (!to.called && !reach(to, {CANDOR_SEND, to.rank, message.size, message.envelope}))
        [[unlikely]]
      return sender_.refuse(to, message.envelope);
    // Credit is probably waiting to be read, and a loop of small sends would never look.
    if (to.credit < charge_for(message.size) && message.size <= to.thresholds.eager) [[unlikely]]
      progress();
    return sender_.send(to, message);
  }
  candor_operation* send(const candor_active_message& message);

  candor_operation* receive(const candor_envelope& pattern, int peer, void* request) {
    candor_operation* posted = receiver_.receive(pattern, peer, request);
    if (posted == nullptr || error_of(peer) == nullptr) [[likely]]
      return posted;
    receiver_.fail(*posted, *error_of(peer));
    return nullptr;
  }
  candor_operation* probe(const candor_envelope& pattern, int peer, bool take,
                          candor_status& status);

  Window& open_window(uint64_t id, const void* base, uint64_t unit);
  void close_window(uint64_t id);
  void access(Window& window, const candor_access& access);
  // On either thread.
  KeyReply answer(Peer& peer, const KeyRequest& request);
  void on_answer(Peer& peer, const KeyReply& answer);

  // The life of a connection, on either thread. The peer's messages and transfers outlast it.
  void detach(Peer& peer);
  // Sends again, on the next connection, whatever the peer lacks.
  static Result<> rewind(Peer& peer, uint64_t received_by_peer);
  void attach(Peer& peer, link::Connection& connection, uint32_t epoch);
  // The peer has no connection, and is called again when there is something to say.
  void rest(Peer& peer);
  static bool is_transferring(const Peer& peer);

  // Whether it matters that the peer is gone. Its last words count, so progress() comes first.
  bool misses(const Peer& peer) const;
  // `error` outlives the engine.
  void fail_operations(Peer& peer, const candor_error& error);

  // Visits each Operation that is pending. It looks at all of them, so it is not for a hot path.
  template <typename Visit>
  void for_each(Visit visit) {
    sender_.for_each(visit);
    receiver_.for_each(visit);
    if (is_probing()) visit(*last_probe_);
  }

  bool is_leaving() const { return phase_ == Phase::leaving; }
  bool is_running() const { return phase_ == Phase::running; }

  // Says whether anything happened.
  bool progress();

  // Shutdown: make progress until drain() is true, then go on serving others while they drain.
  bool drain();
  // For a rank that cannot wait for its transfers. is_settled() follows its last bytes.
  void flush_all();
  void say_goodbye();
  bool is_settled();
  void expect_departures() { phase_ = Phase::leaving; }

 private:
  class PeerStream;
  enum class Phase { running, draining, leaving };

  static void count_send(size_t size) {
    ++counters.messages_sent;
    counters.bytes_sent += size;
  }
  const candor_error* error_of(int rank) const {
    return has_failed_peer_ && rank != CANDOR_ANY && peers_[rank] ? peers_[rank]->error : nullptr;
  }
  bool is_probing() const { return last_probe_ && probe_epoch_ + 2 > packer_.epoch(); }
  // False if the peer has failed.
  bool reach(Peer& peer, const Operation& operation);
  Peer& add_peer(int rank);
  void consume_kept();
  Destination dispatch(Peer& peer, const Record& record);
  std::optional<Destination> interpret(Peer& peer, const Record& record);
  std::optional<Destination> interpret_one_sided(Peer& peer, const Record& record);

  void relieve_senders(bool progressed);

  EngineOwner& owner_;
  int ranks_;
  std::vector<link::Link*> links_;
  link::Spares spares_;
  std::vector<std::unique_ptr<Peer>> peers_;
  Packer packer_;
  FlowControl flow_;
  Sender sender_;
  Receiver receiver_;
  Windows windows_;
  std::vector<std::unique_ptr<Window>> abandoned_windows_;  // freed with accesses unfinished
  KeyRequests key_requests_{owner_, packer_};
  Exposer exposer_{windows_, key_requests_, sender_, packer_, owner_};
  Accessor accessor_;
  Phase phase_ = Phase::running;
  std::vector<Peer*> undrained_;
  std::vector<Peer*> with_kept_bytes_;
  std::optional<Operation> last_probe_;  // it counts as pending while the program keeps probing
  uint64_t probe_epoch_ = 0;
  const candor_error* wildcard_probe_error_ = nullptr;  // it fails as a wildcard receive would
  bool has_failed_peer_ = false;
  struct Stall {
    Clock::time_point since;
    Clock::time_point next_look;
  };
  std::optional<Stall> stall_;
};

}  // namespace candor::engine
