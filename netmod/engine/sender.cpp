#include "netmod/engine/sender.h"

#include "diag/flight_recorder.h"
#include "netmod/link/guarded_copy.h"

namespace candor::engine {

static_assert(CANDOR_LEAST_IN_BLOCKS > link::large_buffer, "no link may copy such a message");

void Sender::send_before_copying(Peer& peer, const Eager& body, Bytes payload) {
  write_padded_head(peer.outbox, body, 0, payload.size());
  peer.outbox.send_then_copy(payload, [&] { packer_.send_alone(peer); });
}

candor_operation* Sender::send_unusual(Peer& peer, const candor_message& message) {
  const Label label{message.envelope, message.marks};
  const bool small = message.size <= peer.thresholds.copy;
  Outgoing& send = track(peer, message.data, message.size, message.envelope);
  send.data = view_of(message.data, message.size, message.in_blocks, send.blocks);
  if (small && message.synchronous && take_credit(peer, message.size)) {
    write_record(peer.outbox, Synchronous{label, send.id}, 0, send.data.run());
    packer_.wrote(peer);
    return &send;
  }
  if (!message.in_blocks &&
      (message.size > link::large_buffer || settings_.check == BufferCheck::buffers))
    send.fingerprint = first_fingerprint(send.data.run(), settings_.check);
  if (!small && !message.synchronous && message.size <= peer.thresholds.eager &&
      take_credit(peer, message.size)) {
    return lend(send, Eager{label}, {});
  }
  send.held_back = small && !message.synchronous;
  announce(send, Announce{label, send.id, message.size}, {});
  return &send;
}

candor_operation* Sender::send(Peer& peer, const candor_active_message& message) {
  const Bytes header = bytes_at(message.header, message.header_size);
  if (!may_copy(peer, message.size)) [[unlikely]] {
    Outgoing& send = track(peer, message.data, message.size, std::nullopt);
    // Small ones get here behind a backlog, and the outbox is slow with thousands of loans.
    if (message.size > peer.thresholds.copy && message.size <= peer.thresholds.eager)
      return lend(send, Active{message.handler}, header);
    announce(send, ActiveAnnounce{message.handler, send.id, message.size}, header);
    return &send;
  }
  write_record(peer.outbox, Active{message.handler}, 0, bytes_at(message.data, message.size),
               header);
  message.ends_burst ? packer_.flush_soon(peer) : packer_.wrote(peer);
  return nullptr;
}

// A request that is not yet complete makes MPI_Wait call for progress, which ends the burst.
candor_operation* Sender::promise_flush(Peer& peer, const candor_message& message) {
  peer.flush_promised = true;
  Outgoing& send = track(peer, nullptr, 0, message.envelope);
  finished_.push_back(send);
  return &send;
}

Outgoing& Sender::track(Peer& peer, const void* data, size_t size,
                        std::optional<candor_envelope> envelope) {
  Outgoing& send = sends_.make();
  send.peer = &peer;
  send.data = bytes_at(data, size);
  send.envelope = envelope;
  peer.sends.push_back(send);
  return send;
}

template <typename Body>
candor_operation* Sender::lend(Outgoing& send, const Body& body, Bytes header) {
  lend_record(send.peer->outbox, body, send.data, &send, header);
  send.loans = 1;
  starting_ = &send;
  packer_.flush(*send.peer);
  starting_ = nullptr;
  if (!send.is_finished() || send.spoiled) return &send;
  sends_.drop(send);
  return nullptr;
}

template <typename Body>
void Sender::announce(Outgoing& send, const Body& body, Bytes header) {
  Peer& peer = *send.peer;
  const uint64_t size = send.data.size();
  const bool pinned = size > peer.thresholds.copy && pin_next(send, size);
  write_record(peer.outbox, body, (pinned ? offered : 0) | (send.held_back ? held_back : 0), {},
               header);
  if (pinned) offer_pinned(send, size);
  if (!send.held_back)
    flight::note("announced {} bytes to rank {} as send {:#x}", size, peer.rank, send.id);
  packer_.wrote(peer);
}

bool Sender::pin_next(Outgoing& send, uint64_t wanted) {
  link::Rdma* rdma = send.peer->rdma();
  if (rdma == nullptr || send.offered >= wanted || !send.data.is_contiguous()) return false;
  auto piece = pin_piece(rdma->registrations(), send.data.run().first(wanted), send.offered,
                         regcache::Access::remote_read, send.operation(), owner_);
  if (piece) send.pieces.push_back(std::move(*piece));
  return piece.has_value();
}

// Offers the piece that was just pinned, and as many more as the budget allows, so that the peer
// can read them all while this rank computes.
void Sender::offer_pinned(Outgoing& send, uint64_t wanted) {
  do {
    const PinnedPiece& piece = send.pieces.back();
    write_record(
        send.peer->outbox,
        Offer{send.id, piece.lease.remote_address(send.data.run().data() + send.offered),
              piece.end - send.offered, piece.lease.remote_key(), send.peer->epoch, send.restarts});
    send.offered = piece.end;
    if (send.offered < wanted) packer_.flush(*send.peer);
  } while (pin_next(send, wanted));
}

bool Sender::on_resume(Peer& peer, const Resume& resume, uint8_t flags) {
  Outgoing* send = sends_.find(resume.send);
  if (send == nullptr || send->peer != &peer || send->is_finished() || send->loans != 0 ||
      resume.wanted > send->data.size() || resume.done > std::min(resume.wanted, send->offered)) {
    return false;
  }
  send->held_back = false;
  send->put_off.reset();
  const bool finished = resume.done == resume.wanted;
  release_pieces(*send, finished || flags != 0 ? send->offered : resume.done);
  if ((flags & afresh) != 0) {
    ++send->restarts;
    send->offered = resume.done;
  }
  if (finished) {
    finish(*send);
    return true;
  }
  (flags & by_stream) != 0 ? stream(*send, resume.done, resume.wanted) : go_on(*send, resume);
  packer_.flush_soon(peer);
  return true;
}

void Sender::go_on(Outgoing& send, const Resume& resume) {
  if (send.peer->connection == nullptr) {
    send.put_off = resume;
    return;
  }
  // Once part of the buffer has gone, the rest of its addresses may belong to something else.
  if (!send.unmapped && pin_next(send, resume.wanted)) offer_pinned(send, resume.wanted);
  if (send.pieces.empty()) stream(send, resume.done, resume.wanted);
}

void Sender::reattach(Peer& peer) {
  for (UnfinishedSend& each : peer.sends) {
    auto& send = static_cast<Outgoing&>(each);
    if (const auto resume = std::exchange(send.put_off, std::nullopt)) go_on(send, *resume);
  }
}

bool Sender::is_transferring(const Peer& peer) {
  return std::ranges::any_of(peer.sends, [](const UnfinishedSend& each) {
    const auto& send = static_cast<const Outgoing&>(each);
    return send.loans != 0 || send.put_off;
  });
}

bool Sender::has_offers(const Peer& peer) {
  return std::ranges::any_of(peer.sends, [](const UnfinishedSend& each) {
    return !static_cast<const Outgoing&>(each).pieces.empty();
  });
}

void Sender::fail_sends(Peer& peer) {
  for (UnfinishedSend& each : peer.sends) {
    auto& send = static_cast<Outgoing&>(each);
    if (send.is_finished()) continue;
    send.error = peer.error;
    finished_.push_back(send);
  }
}

candor_operation* Sender::refuse(Peer& peer, std::optional<candor_envelope> envelope) {
  Outgoing& send = track(peer, nullptr, 0, envelope);
  send.error = peer.error;
  finished_.push_back(send);
  return &send;
}

void Sender::release_pieces(Outgoing& send, uint64_t done) {
  for (; !send.pieces.empty() && send.pieces.front().end <= done; send.pieces.pop_front()) {
    send.unmapped |= send.pieces.front().lease.buffer_vanished();
  }
}

void Sender::stream(Outgoing& send, uint64_t from, uint64_t to) {
  link::Outbox& outbox = send.peer->outbox;
  if (send.data.size() <= send.peer->thresholds.copy) {
    write_record(outbox, Data{send.id, from}, 0, send.data.run().subspan(from, to - from));
    return finish(send);
  }
  for (; from < to; from += longest_payload, ++send.loans) {
    lend_record(outbox, Data{send.id, from},
                send.data.after(from).first(std::min(longest_payload, to - from)), &send);
    const uint64_t last_lent_byte = outbox.end() - 2;
    if (send.unmapped) loan_vanished(*static_cast<Outgoing*>(outbox.spoil(last_lent_byte)));
  }
}

void Sender::loan_returned(Outgoing& send) {
  if (--send.loans == 0) finish(send);
}

void Sender::loan_vanished(Outgoing& send) {
  if (!std::exchange(send.spoiled, true)) owner_.print_error(buffer_unmapped(use_of(send)));
}

BufferUse Sender::use_of(const Outgoing& send) const {
  return {CANDOR_SEND, send.data.run(), owner_.describe(send.operation())};
}

void Sender::check_buffer(const Outgoing& send) {
  const auto now = send.fingerprint && !send.unmapped
                       ? last_fingerprint(send.data.run(), settings_.check)
                       : std::nullopt;
  if (send.unmapped || (send.fingerprint && !now)) {
    owner_.warn(buffer_unmapped(use_of(send)),
                "continuing; the message was taken from the buffer's old pages");
  } else if (now != send.fingerprint) {
    owner_.warn(buffer_changed(use_of(send)),
                "continuing; the peer may have received the changed bytes");
  }
}

// May run on the service thread, so the host hears of it later.
void Sender::finish(Outgoing& send) {
  if (!send.spoiled && &send != starting_) check_buffer(send);
  finished_.push_back(send);
}

void Sender::complete(Outgoing& send) {
  const auto tell_host = send.envelope ? host_.sent : host_.sent_active;
  void* request = send.request;
  const candor_error* error = send.spoiled ? &buffer_fault_error : send.error;
  sends_.drop(send);
  tell_host(request, error);
}

bool Sender::is_busy() {
  return sends_.any_of(
      [](const Outgoing& send) { return !send.peer->departed && !send.peer->broken; });
}

}  // namespace candor::engine
