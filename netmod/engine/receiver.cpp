#include "netmod/engine/receiver.h"

#include <set>

namespace candor::engine {
namespace {

using Payload = Message::Payload;

// Handlers cast their header to a structure.
struct AlignedHeader {
  explicit AlignedHeader(Bytes header) { copy_bytes(header, bytes.data()); }
  alignas(std::max_align_t) std::array<std::byte, CANDOR_ACTIVE_HEADER_LIMIT> bytes;
};

bool may_vanish(link::Blocks space) {
  return space.is_contiguous() && space.size() > link::large_buffer;
}

}  // namespace

candor_operation* Receiver::probe(const candor_envelope& pattern, bool take,
                                  candor_status& status) {
  auto* message = static_cast<Message*>(unexpected_.oldest_match(pattern));
  if (message == nullptr) return nullptr;
  status = message->status();
  if (take) unexpected_.remove(*message);
  return message;
}

Destination Receiver::on_eager(Peer& peer, const Record& record, const Label& label,
                               std::optional<uint64_t> send) {
  const size_t size = record.prefix.payload_size;
  count_arrival(size);
  flow_.on_arrival(peer, charge_for(size));
  void* request = nullptr;
  const bool expected = take_posted(label.envelope, request);
  Message& message = track(peer, label, size, Payload::arriving);
  message.send = send;
  if (expected) {
    claim(message, request);
  } else {
    store(message);
    ++counters.messages_unexpected;
    unexpected_.add(message);
  }
  if (record.payload == nullptr) return destination(message);
  message.landing().fill_from(record.payload);
  finish(message);
  return {};
}

void Receiver::on_announce(Peer& peer, const Record& record, const Announce& announce) {
  count_arrival(announce.size);
  flow_.on_arrival(peer, 0);
  Message& message = track(peer, announce.label, announce.size, Payload::at_sender);
  track_announced(message, record, announce.send);
  if (void* request = nullptr; take_posted(message.envelope, request))
    return claim(message, request);
  ++counters.messages_unexpected;
  unexpected_.add(message);
  if (!record.has(held_back) || announce.size > link::large_buffer) return;
  held_back_.push_back(message.id);
  fetch_held_back();
}

Destination Receiver::on_active(Peer& peer, const Record& record, int handler, Bytes header) {
  const size_t size = record.prefix.payload_size;
  count_arrival(size);
  peer.one_sided = true;
  AlignedHeader aligned(header);
  if (record.payload != nullptr) [[likely]] {
    host_.deliver_active(handler, aligned.bytes.data(), record.payload, size);
    return {};
  }
  Message& message = track(peer, {}, size, Payload::arriving);
  message.active = true;
  give_space(message, host_.place_active(handler, aligned.bytes.data(), size));
  return destination(message);
}

void Receiver::on_active_announce(Peer& peer, const Record& record, const ActiveAnnounce& announce,
                                  Bytes header) {
  count_arrival(announce.size);
  peer.one_sided = true;
  Message& message = track(peer, {}, announce.size, Payload::at_sender);
  message.active = true;
  track_announced(message, record, announce.send);
  AlignedHeader aligned(header);
  give_space(message, host_.place_active(static_cast<int>(announce.handler), aligned.bytes.data(),
                                         announce.size));
  fetch(message);
}

// Offers can outlast a message that was truncated.
void Receiver::on_offer(Peer& peer, const Offer& offer) {
  const auto entry = peer.announced.find(offer.send);
  if (entry != peer.announced.end()) fetcher_.on_offer(*entry->second, offer);
}

std::optional<Destination> Receiver::on_data(Peer& peer, const Record& record, const Data& data) {
  const auto entry = peer.announced.find(data.send);
  if (entry == peer.announced.end()) return std::nullopt;
  Message& message = *entry->second;
  const size_t size = record.prefix.payload_size;
  if (message.payload != Payload::arriving || data.offset != message.done ||
      size > message.landing().size() - message.done ||
      (message.reading && !message.reading->read_ends.empty())) {
    return std::nullopt;
  }
  message.streaming = true;
  const Destination to = destination(message);
  if (record.payload == nullptr) return to;
  to.space.first(size).fill_from(record.payload);
  on_payload(message, size, Arrival::intact);
  return Destination{};
}

void Receiver::on_payload(Message& message, size_t size, Arrival arrival) {
  if (arrival == Arrival::own_buffer_vanished) buffer_vanished(message);
  if (arrival != Arrival::intact) message.error = &buffer_fault_error;
  message.done += size;
  if (message.done >= message.landing().size()) finish(message);
}

void Receiver::on_read(uint64_t token) {
  Message& message = *messages_.find(token);
  fetcher_.on_read(message);
  if (message.done == message.landing().size()) finish(message);
}

Message& Receiver::track(Peer& peer, const Label& label, uint64_t size, Payload payload) {
  Message& message = messages_.make();
  message.peer = &peer;
  message.envelope = label.envelope;
  message.marks = label.marks;
  message.size = size;
  message.payload = payload;
  return message;
}

void Receiver::track_announced(Message& message, const Record& record, uint64_t send) {
  message.send = send;
  message.announced = true;
  message.offered = record.has(offered);
  message.peer->announced[send] = &message;
}

void Receiver::store(Message& message) {
  message.copy =
      std::span(message.small_copy).first(std::min(message.size, message.small_copy.size()));
  if (message.size > message.small_copy.size()) {
    // Flow control counts the size, so the block must not be much larger.
    message.large_copy = spares_.take(message.size, message.size + message.size / 4);
    message.copy = {message.large_copy.bytes.get(), message.size};
  }
  flow_.stored(message.size);
}

void Receiver::claim_unexpected(Message& message, void* request) {
  unexpected_.remove(message);
  claim(message, request);
}

void Receiver::claim(Message& message, void* request) {
  if (message.send && !message.announced)
    fetcher_.resume_sender(*message.peer, {*message.send, 0, 0});
  const candor_status status = message.status();
  if (message.payload == Payload::here) {
    host_.deliver(request, &status, message.copy.data());
    return drop(message);
  }
  give_space(message, host_.place(request, &status));
  if (message.payload == Payload::at_sender) fetch(message);
}

void Receiver::give_space(Message& message, const candor_space& space) {
  message.claimed = true;
  message.request = space.request;
  message.space = view_of(space.buffer, std::min(space.capacity, message.size), space.in_blocks,
                          message.blocks);
}

void Receiver::fetch(Message& message) {
  fetcher_.start(message);
  if (message.landing().empty()) finish(message);
}

void Receiver::fetch_held_back() {
  for (; !held_back_.empty(); held_back_.pop_front()) {
    Message* message = messages_.find(held_back_.front());
    if (message == nullptr || message->payload != Payload::at_sender) continue;
    if (!flow_.has_room()) return;
    store(*message);
    fetch(*message);
  }
}

Destination Receiver::destination(Message& message) const {
  return {&message, message.landing().after(message.done),
          message.copy.data() == nullptr && may_vanish(message.space)};
}

BufferUse Receiver::use_of(const Message& message) const {
  return {CANDOR_RECEIVE, message.space.run(), owner_.describe(message.operation())};
}

void Receiver::buffer_vanished(Message& message) {
  if (std::exchange(message.error, &buffer_fault_error) == nullptr)
    owner_.print_error(buffer_unmapped(use_of(message)));
}

void Receiver::finish(Message& message) {
  message.payload = Payload::here;
  if (message.announced) message.peer->announced.erase(*message.send);
  if (!message.claimed) return;
  if (message.copy.data() != nullptr && message.error == nullptr) {
    if (!may_vanish(message.space)) {
      message.space.fill_from(message.copy.data());
    } else if (!link::copy_to_user(message.space, message.copy.data())) {
      buffer_vanished(message);
    }
  }
  if (message.reading && message.reading->unmapped && message.error == nullptr) {
    owner_.warn(buffer_unmapped(use_of(message)),
                "continuing; the message went to the buffer's old pages");
  }
  const auto tell_host = message.active ? host_.placed_active : host_.placed;
  const candor_status status = message.status();
  void* request = message.request;
  drop(message);
  tell_host(request, &status);
}

void Receiver::drop(Message& message) {
  if (message.copy.data() != nullptr) flow_.matched(message.size);
  if (message.large_copy.bytes) spares_.give_back(std::move(message.large_copy));
  messages_.drop(message);
}

// Ranks are compared across communicators, which can only make this too hopeful.
bool Receiver::awaits_withheld_sender() {
  std::set<int> sources{CANDOR_ANY};
  for (const uint64_t id : held_back_) {
    if (const Message* message = messages_.find(id)) sources.insert(message->envelope.source);
  }
  return receives_.any_of(
      [&](const PostedReceive& receive) { return sources.contains(receive.key.source); });
}

void Receiver::fail_receives(Peer& peer, bool wildcards_too) {
  messages_.for_each([&](Message& message) {
    if (message.peer != &peer || message.payload == Payload::here) return;
    message.error = peer.error;
    finish(message);
  });
  receives_.for_each([&](PostedReceive& receive) {
    if (receive.peer == peer.rank || (wildcards_too && receive.peer == CANDOR_ANY))
      fail(receive, *peer.error);
  });
}

void Receiver::fail(candor_operation& posted, const candor_error& error) {
  const candor_status status{.envelope = static_cast<PostedReceive&>(posted).key, .error = &error};
  void* request = posted.request;
  cancel(posted);
  host_.deliver(request, &status, nullptr);
}

bool Receiver::is_busy() {
  return messages_.any_of(
      [](const Message& message) { return message.claimed && !message.peer->broken; });
}

}  // namespace candor::engine
