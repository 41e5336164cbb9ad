// The engine's part in replacing a connection, and in doing without a peer.
#include <fmt/format.h>

#include "diag/counters.h"
#include "netmod/engine/engine.h"

namespace candor::engine {

void Engine::detach(Peer& peer) {
  if (peer.is_linked()) peer.flushed_at = peer.outbox.end();
  peer.unlink();
  peer.connection = nullptr;
  peer.thresholds.bypass = SIZE_MAX;
  receiver_.fetcher().interrupt(peer);
  accessor_.interrupt(peer);
}

Result<> Engine::rewind(Peer& peer, uint64_t received_by_peer) {
  link::Outbox& outbox = peer.outbox;
  // The peer has yet to read what TCP has taken.
  const uint64_t position = std::max(received_by_peer, outbox.released());
  const uint64_t sent = outbox.sent();
  if (!outbox.rewind(position)) {
    return fail(Code::protocol_error,
                fmt::format("resuming the stream at byte {} of {}", position, sent),
                "the peer has bytes that were never sent");
  }
  counters.bytes_replayed += sent - position;
  peer.release(position);
  return {};
}

void Engine::attach(Peer& peer, link::Connection& connection, uint32_t epoch) {
  peer.called = true;
  peer.epoch = epoch;
  peer.connection = &connection;
  peer.thresholds = connection.thresholds();
  sender_.reattach(peer);
  receiver_.fetcher().reattach(peer);
  packer_.flush(peer);
}

void Engine::rest(Peer& peer) {
  peer.called = false;
  if (peer.outbox.sent() < peer.flushed_at || is_transferring(peer)) packer_.flush(peer);
}

bool Engine::is_transferring(const Peer& peer) {
  return Sender::is_transferring(peer) || Fetcher::is_transferring(peer) ||
         !peer.with_adapter.empty();
}

// A peer can say goodbye while it still holds payloads that this rank will ask for.
bool Engine::misses(const Peer& peer) const {
  if (phase_ == Phase::leaving) return false;
  return !peer.departed || (phase_ == Phase::running && !peer.announced.empty());
}

void Engine::fail_operations(Peer& peer, const candor_error& error) {
  peer.broken = true;
  peer.called = false;  // so that every later send takes the slow way, and is refused
  peer.error = &error;
  has_failed_peer_ = true;
  if (is_probing() && misses(peer)) wildcard_probe_error_ = &error;
  packer_.begin_progress();
  sender_.fail_sends(peer);
  receiver_.fail_receives(peer, misses(peer));
  accessor_.fail_accesses(peer);
  packer_.end_progress();
  if (peer.one_sided && misses(peer)) owner_.fail_progress(error);
}

}  // namespace candor::engine
