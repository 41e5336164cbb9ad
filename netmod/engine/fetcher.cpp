#include "netmod/engine/fetcher.h"

#include "diag/counters.h"
#include "diag/flight_recorder.h"

namespace candor::engine {
namespace {

// A buffer that the adapter refuses every time is copied instead.
constexpr uint32_t most_fruitless_restarts = 3;

bool is_reading(const Message& message) {
  return message.payload == Message::Payload::arriving && message.reading && !message.streaming;
}

}  // namespace

void Fetcher::start(Message& message) {
  Peer& peer = *message.peer;
  message.payload = Message::Payload::arriving;
  const uint64_t wanted = message.landing().size();
  if (wanted == 0 || !message.landing().is_contiguous() ||
      (!message.offered && wanted <= peer.thresholds.copy)) {
    stream_rest(message);
  } else if (!message.offered) {
    resume_sender(peer, {*message.send, 0, wanted});
  } else if (message.reading) {
    advance(message);
  }
}

void Fetcher::on_offer(Message& message, const Offer& offer) {
  if (message.streaming) return;
  if (!message.reading) message.reading = std::make_unique<Reading>();
  if (offer.restarts != message.reading->restarts) return;
  message.reading->offers.push_back(offer);
  if (message.payload == Message::Payload::arriving) advance(message);
}

void Fetcher::advance(Message& message) {
  Reading& reading = *message.reading;
  const std::span<std::byte> landing = message.landing().run();
  Peer& peer = *message.peer;
  while ((reading.interrupted || !reading.offers.empty()) && reading.requested < landing.size()) {
    if (peer.connection == nullptr) return packer_.flush_soon(peer);
    if (reading.interrupted || reading.offers.front().epoch != peer.epoch ||
        peer.rdma() == nullptr) {
      if (reading.read_ends.empty()) restart(message);
      return;
    }
    const bool pinned = !reading.pieces.empty() && reading.requested < reading.pieces.back().end;
    if (!pinned && !pin_next(message)) return;
    const PinnedPiece& piece = reading.pieces.back();
    Offer& offer = reading.offers.front();
    const uint64_t size = std::min(offer.size, piece.end - reading.requested);
    message.peer->rdma()->start({landing.subspan(reading.requested, size), piece.lease.local_key(),
                                 offer.address, offer.key, message.id});
    ++reads_running_;
    flight::note("reading {:#x}+{} with key {:#x} from rank {}", offer.address, size, offer.key,
                 peer.rank);
    reading.read_ends.push_back(reading.requested += size);
    offer.address += size;
    if ((offer.size -= size) == 0) reading.offers.pop_front();
    // With more to pin, this read starts now and runs meanwhile.
    reading.offers.empty() ? packer_.flush_soon(*message.peer) : packer_.flush(*message.peer);
  }
}

void Fetcher::restart(Message& message) {
  Reading& reading = *message.reading;
  flight::note("restarting send {:#x} of rank {} at byte {}", *message.send, message.peer->rank,
               message.done);
  if (std::exchange(reading.interrupted, false) &&
      ++reading.fruitless_restarts > most_fruitless_restarts) {
    return stream_rest(message);
  }
  ++reading.restarts;
  reading.offers.clear();
  resume_sender(*message.peer, {*message.send, message.done, message.landing().size()}, afresh);
}

void Fetcher::interrupt(Peer& peer) {
  for (const auto& [send, message] : peer.announced) {
    if (!message->reading) continue;
    Reading& reading = *message->reading;
    reading.interrupted |= !reading.read_ends.empty();
    reads_running_ -= reading.read_ends.size();
    reading.read_ends.clear();
    reading.requested = message->done;
    for (PinnedPiece& piece : reading.pieces) reading.unmapped |= piece.lease.buffer_vanished();
    reading.pieces.clear();
  }
  // The reads that others were waiting for may have been these.
  retry_waiting();
}

void Fetcher::reattach(Peer& peer) {
  for (const auto& [send, message] : peer.announced) {
    if (is_reading(*message)) advance(*message);
  }
}

bool Fetcher::is_transferring(const Peer& peer) {
  return std::ranges::any_of(peer.announced, [](const auto& entry) {
    return entry.second->payload == Message::Payload::arriving;
  });
}

// Running reads end without anyone's help and free their pieces, so they are worth waiting for.
bool Fetcher::pin_next(Message& message) {
  Reading& reading = *message.reading;
  if (reading.waits_for_budget) return false;
  auto piece =
      pin_piece(message.peer->rdma()->registrations(), message.landing().run(), reading.requested,
                regcache::Access::local_write, message.operation(), owner_);
  if (piece) {
    reading.pieces.push_back(std::move(*piece));
    return true;
  }
  if (!reading.read_ends.empty()) return false;
  if (reads_running_ != 0 && regcache::is_shortage(piece.error().error_number)) {
    reading.waits_for_budget = true;
    waiting_for_budget_.push_back(message.id);
  } else {
    stream_rest(message);
  }
  return false;
}

void Fetcher::on_read(Message& message) {
  Reading& reading = *message.reading;
  --reads_running_;
  counters.bytes_read += reading.read_ends.front() - message.done;
  message.done = reading.read_ends.front();
  reading.fruitless_restarts = 0;
  reading.read_ends.pop_front();
  for (; !reading.pieces.empty() && reading.pieces.front().end <= message.done;
       reading.pieces.pop_front()) {
    reading.unmapped |= reading.pieces.front().lease.buffer_vanished();
  }
  resume_sender(*message.peer, {*message.send, message.done, message.landing().size()});
  advance(message);
  retry_waiting();
}

void Fetcher::retry_waiting() {
  while (!waiting_for_budget_.empty()) {
    const size_t waiting = waiting_for_budget_.size();
    Message* message = messages_.find(waiting_for_budget_.front());
    waiting_for_budget_.pop_front();
    if (message == nullptr || !is_reading(*message)) continue;
    message->reading->waits_for_budget = false;
    advance(*message);
    if (waiting_for_budget_.size() == waiting) return;
  }
}

void Fetcher::stream_rest(Message& message) {
  message.streaming = true;
  if (message.reading) message.reading->offers.clear();
  resume_sender(*message.peer, {*message.send, message.done, message.landing().size()}, by_stream);
}

void Fetcher::resume_sender(Peer& peer, const Resume& resume, uint8_t flags) {
  write_record(peer.outbox, resume, flags);
  packer_.flush_soon(peer);
}

}  // namespace candor::engine
