// The sending half of the engine: which protocol a message takes, and the sender's side of each.
#pragma once

#include "netmod/engine/buffer_faults.h"
#include "netmod/engine/packer.h"
#include "netmod/engine/pieces.h"
#include "netmod/engine/slab.h"

namespace candor::engine {

// A send that could not finish inside its call. It is on the sender's list once it has.
struct Outgoing : candor_operation, Hook, UnfinishedSend {
  bool is_finished() const { return Hook::is_linked(); }
  Operation operation() const { return {CANDOR_SEND, peer->rank, data.size(), envelope}; }

  uint64_t id;
  Peer* peer = nullptr;
  link::BlockList blocks;
  link::Blocks data;
  std::optional<candor_envelope> envelope;  // none for an active message
  std::optional<size_t> fingerprint;
  uint64_t offered = 0;
  std::list<PinnedPiece> pieces;
  std::optional<Resume> put_off;  // until there is a connection, which decides how to go on
  uint32_t restarts = 0;
  unsigned loans = 0;
  bool held_back = false;
  bool unmapped = false;  // but the pinned pages carried it
  bool spoiled = false;
  const candor_error* error = nullptr;
};

class Sender {
 public:
  Sender(const candor_host& host, const Settings& settings, EngineOwner& owner, Packer& packer)
      : host_(host), settings_(settings), owner_(owner), packer_(packer) {}

  // These return null if the send has finished.
  candor_operation* send(Peer& peer, const candor_message& message) {
    if (message.size > peer.thresholds.copy || message.synchronous ||
        !take_credit(peer, message.size)) [[unlikely]] {
      return send_unusual(peer, message);
    }
    const Eager body{{message.envelope, message.marks}};
    const Bytes payload = bytes_at(message.data, message.size);
    if (payload.size() >= peer.thresholds.bypass && packer_.goes_alone(peer, payload.size())) {
      send_before_copying(peer, body, payload);
      return nullptr;
    }
    write_record(peer.outbox, body, 0, payload);
    packer_.wrote(peer);
    return peer.is_linked() && !peer.flush_promised && !message.blocking
               ? promise_flush(peer, message)
               : nullptr;
  }
  candor_operation* send(Peer& peer, const candor_active_message& message);

  // One-sided operations take no credit, so this bounds what is copied for a slow target.
  static bool may_copy(const Peer& peer, size_t size) {
    constexpr uint64_t longest_backlog = uint64_t{8} << 20;
    return size == 0 || (size <= peer.thresholds.copy && peer.outbox.unsent() <= longest_backlog);
  }
  // For a record that takes no credit. Says whether the payload was copied; if not, it is needed
  // until the peer has it.
  template <typename Body>
  bool write_one_sided(Peer& peer, const Body& body, Bytes payload) {
    if (may_copy(peer, payload.size())) [[likely]] {
      write_record(peer.outbox, body, 0, payload);
      return true;
    }
    Outgoing& send = track(peer, payload.data(), payload.size(), std::nullopt);
    send.request = nullptr;
    send.loans = 1;
    lend_record(peer.outbox, body, payload, &send);
    return false;
  }

  // False if the record makes no sense.
  bool on_resume(Peer& peer, const Resume& resume, uint8_t flags);
  void loan_returned(Outgoing& send);
  void loan_vanished(Outgoing& send);

  void reattach(Peer& peer);
  static bool is_transferring(const Peer& peer);
  // Whether the peer may be reading, which this end cannot see.
  static bool has_offers(const Peer& peer);
  // These finish sends with the peer's error.
  void fail_sends(Peer& peer);
  candor_operation* refuse(Peer& peer, std::optional<candor_envelope> envelope);

  template <typename Visit>
  void for_each(Visit visit) {
    sends_.for_each([&](const Outgoing& send) {
      if (!send.is_finished()) visit(send.operation());
    });
  }

  // Tells the host of the sends that have finished, and says whether there were any.
  bool complete_finished() {
    if (finished_.empty()) return false;
    while (!finished_.empty()) complete(finished_.front());
    return true;
  }

  bool is_held_back() {
    return sends_.any_of([](const Outgoing& send) { return send.held_back; });
  }
  // Whether a rank that can still receive is owed anything.
  bool is_busy();

 private:
  static bool take_credit(Peer& peer, size_t size) {
    if (peer.credit < charge_for(size)) return false;
    peer.credit -= charge_for(size);
    return true;
  }

  void send_before_copying(Peer& peer, const Eager& body, Bytes payload);
  candor_operation* send_unusual(Peer& peer, const candor_message& message);
  candor_operation* promise_flush(Peer& peer, const candor_message& message);
  Outgoing& track(Peer& peer, const void* data, size_t size,
                  std::optional<candor_envelope> envelope);

  template <typename Body>
  candor_operation* lend(Outgoing& send, const Body& body, Bytes header);
  template <typename Body>
  void announce(Outgoing& send, const Body& body, Bytes header);
  bool pin_next(Outgoing& send, uint64_t wanted);
  void offer_pinned(Outgoing& send, uint64_t wanted);
  void go_on(Outgoing& send, const Resume& resume);
  void release_pieces(Outgoing& send, uint64_t done);
  void stream(Outgoing& send, uint64_t from, uint64_t to);

  BufferUse use_of(const Outgoing& send) const;
  void check_buffer(const Outgoing& send);
  void finish(Outgoing& send);
  void complete(Outgoing& send);

  const candor_host& host_;
  const Settings& settings_;
  EngineOwner& owner_;
  Packer& packer_;
  Slab<Outgoing> sends_;
  List<Outgoing> finished_;
  const Outgoing* starting_ = nullptr;  // its caller has not yet had a chance to touch the buffer
};

}  // namespace candor::engine
