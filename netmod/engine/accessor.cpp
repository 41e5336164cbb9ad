#include "netmod/engine/accessor.h"

#include "diag/counters.h"

namespace candor::engine {
namespace {

constexpr size_t small_put = 1024;
// A window that the adapter refuses every time is reached through the stream instead.
constexpr unsigned most_setbacks = 3;
// So that one peer takes neither all the frames nor all the budget.
constexpr size_t most_with_adapter = 32;

Place place_of(const Piece& piece) {
  Place place = piece.access->place;
  place.offset += static_cast<int64_t>(piece.from);
  return place;
}

std::span<std::byte> bytes_of(const Piece& piece) {
  return piece.access->local.subspan(piece.from, piece.size);
}

// Takes the bytes of `taken` off the front.
void take_first(std::list<Piece>& waiting, const Piece& taken) {
  waiting.front().from += taken.size;
  if ((waiting.front().size -= taken.size) == 0) waiting.pop_front();
}

}  // namespace

size_t Accessor::start(Window& window, Peer& peer, const candor_access& access) {
  Target& target = window.targets.try_emplace(peer.rank, peer).first->second;
  if (!std::exchange(target.busy, true)) window.busy.push_back(&target);
  const Place place{window.id, access.displacement, access.offset};
  const std::span bytes(static_cast<std::byte*>(access.local), access.size);
  const bool small = access.is_put && bytes.size() <= small_put && access.request == nullptr;
  if (small && peer.connection != nullptr && peer.rdma() == nullptr &&
      Sender::may_copy(peer, bytes.size())) {
    write_record(peer.outbox, Put{place}, 0, bytes);
    target.unconfirmed = true;
    packer_.wrote_ahead(peer);
    return 0;
  }
  // The second of a run of adjoining puts waits for the rest, until the next progress call.
  const uint64_t address = target.layout ? target.layout->address_of(place) : 0;
  const bool adjoins = small && target.layout &&
                       std::exchange(target.end_of_last_put, address + bytes.size()) == address;
  if (adjoins && extend_last_put(target, place, bytes)) return 0;
  if (adjoins) advance(target);
  Access& tracked = track(target, access.is_put, place, bytes);
  tracked.request = access.request;
  if (small) {
    tracked.copy.assign(bytes.begin(), bytes.end());
    tracked.local = tracked.copy;
  } else {
    ++target.borrowed;
  }
  target.waiting.push_back({&tracked, 0, bytes.size()});
  if (!target.is_linked()) with_waiting_.push_back(target);
  if (!adjoins) advance(target);
  return target.unfinished;
}

bool Accessor::extend_last_put(Target& target, const Place& place, Bytes bytes) {
  if (target.waiting.empty()) return false;
  Piece& last = target.waiting.back();
  Access& access = *last.access;
  if (last.size != access.copy.size() || last.size + bytes.size() > link::frame_size ||
      target.layout->address_of(access.place) + last.size != target.layout->address_of(place)) {
    return false;
  }
  access.copy.insert(access.copy.end(), bytes.begin(), bytes.end());
  access.local = access.copy;
  access.left = last.size = access.copy.size();
  return true;
}

Access& Accessor::track(Target& target, bool is_put, const Place& place,
                        std::span<std::byte> local) {
  Access& access = accesses_.make();
  access.target = &target;
  access.is_put = is_put;
  access.place = place;
  access.local = local;
  access.left = local.size();
  ++target.unfinished;
  return access;
}

bool Accessor::complete(Window& window, int peer, bool at_target) {
  if (peer != CANDOR_ANY) {
    const auto found = window.targets.find(peer);
    return found == window.targets.end() || complete(found->second, at_target);
  }
  bool all = true;
  std::erase_if(window.busy, [&](Target* target) {
    all &= complete(*target, at_target);
    return !(target->busy = target->unfinished != 0 || target->unconfirmed);
  });
  return all;
}

bool Accessor::complete(Target& target, bool at_target) {
  Peer& peer = target.peer;
  if (!target.waiting.empty()) advance(target);
  if (at_target && std::exchange(target.unconfirmed, false) && peer.error == nullptr) {
    ++target.borrowed;
    peer.awaiting_got.push_back({&track(target, false, {}, {}), 0, 0});
    write_record(peer.outbox, Get{});
    packer_.flush(peer);
  }
  return (at_target ? target.unfinished : target.borrowed) == 0;
}

bool Accessor::attend() {
  for (auto next = with_waiting_.begin(); next != with_waiting_.end();) advance(*next++);
  const auto finished = std::exchange(finished_, {});
  for (const auto& [request, error] : finished) host_.accessed(request, error);
  return !finished.empty();
}

void Accessor::advance(Target& target) {
  bool issued = false;
  while (!target.waiting.empty() && issue_next(target)) issued = true;
  if (target.waiting.empty()) target.unlink();
  if (issued) packer_.wrote(target.peer);
}

bool Accessor::issue_next(Target& target) {
  Peer& peer = target.peer;
  const Piece& next = target.waiting.front();
  if (peer.connection == nullptr) {
    packer_.flush_soon(peer);
    return false;
  }
  if (peer.rdma() == nullptr || target.setbacks > most_setbacks) {
    target.setbacks = 0;
    stream(target, next.size);
    return true;
  }
  const KeyReply* grant = find_grant(target, place_of(next));
  if (grant == nullptr) {
    if (target.asking == 0) target.asking = key_requests_.ask(peer, {place_of(next)});
    return false;
  }
  const size_t size = std::min(next.size, grant->end - target.layout->address_of(place_of(next)));
  if (grant->granted != 0) return transfer(target, *grant, size);
  stream(target, size);
  return true;
}

const KeyReply* Accessor::find_grant(Target& target, const Place& place) {
  if (!target.grants.empty() && target.grants.begin()->second.epoch != target.peer.epoch)
    target.grants.clear();
  if (target.grants.empty()) return nullptr;
  const uint64_t address = target.layout->address_of(place);
  const auto found = target.grants.upper_bound(address);
  return found != target.grants.end() && found->second.begin <= address ? &found->second : nullptr;
}

// It may shorten the piece. False if it must wait.
bool Accessor::prepare_local(Peer& peer, Piece& piece) {
  const Access& access = *piece.access;
  link::Rdma& rdma = *peer.rdma();
  if (access.is_put && piece.size <= rdma.longest_unregistered_write()) return true;
  if (piece.size > link::frame_size) {
    auto pinned = pin_piece(
        rdma.registrations(), access.local.first(piece.from + piece.size), piece.from,
        access.is_put ? regcache::Access::local_read : regcache::Access::local_write,
        {access.is_put ? CANDOR_SEND : CANDOR_RECEIVE, peer.rank, access.local.size()}, owner_);
    if (pinned) {
      piece.size = pinned->end - piece.from;
      piece.lease = std::move(pinned->lease);
      return true;
    }
    if (!peer.with_adapter.empty() && peer.with_adapter.back().lease) return false;
    piece.size = link::frame_size;
  }
  piece.staged = rdma.staging().borrow();
  if (piece.staged && access.is_put) copy_bytes(bytes_of(piece), piece.staged->bytes);
  return piece.staged != nullptr;
}

bool Accessor::transfer(Target& target, const KeyReply& grant, size_t size) {
  Peer& peer = target.peer;
  Piece piece{target.waiting.front().access, target.waiting.front().from, size};
  if (peer.with_adapter.size() >= most_with_adapter || !prepare_local(peer, piece)) return false;
  const uint64_t offset = target.layout->address_of(place_of(piece)) - grant.begin;
  link::Transfer transfer{bytes_of(piece),
                          piece.lease ? piece.lease.local_key() : 0,
                          grant.remote_address + offset,
                          grant.key,
                          token,
                          piece.access->is_put};
  if (piece.staged) {
    transfer.local = {piece.staged->bytes, piece.size};
    transfer.local_key = piece.staged->key;
  }
  peer.rdma()->start(transfer);
  // With more to pin, this one runs meanwhile.
  if (piece.lease) packer_.flush(peer);
  take_first(target.waiting, peer.with_adapter.emplace_back(std::move(piece)));
  return true;
}

void Accessor::stream(Target& target, size_t size) {
  Peer& peer = target.peer;
  Piece piece{target.waiting.front().access, target.waiting.front().from,
              std::min(size, longest_payload)};
  take_first(target.waiting, piece);
  const bool is_put = piece.access->is_put;
  if (is_put && sender_.write_one_sided(peer, Put{place_of(piece)}, bytes_of(piece))) {
    target.unconfirmed = true;
    return finish(piece);
  }
  write_record(peer.outbox, Get{place_of(piece), is_put ? 0 : piece.size});
  if (is_put) packer_.flush_soon(peer);
  peer.awaiting_got.push_back(std::move(piece));
}

std::optional<Destination> Accessor::on_got(Peer& peer, const Record& record) {
  if (peer.awaiting_got.empty()) return std::nullopt;
  const Piece& piece = peer.awaiting_got.front();
  const auto space = piece.access->is_put ? std::span<std::byte>() : bytes_of(piece);
  if (record.prefix.payload_size != space.size()) return std::nullopt;
  if (record.payload == nullptr) return Destination{.space = space, .answers_get = true};
  copy_bytes({record.payload, space.size()}, space.data());
  finish_got(peer, Arrival::intact);
  return Destination{};
}

void Accessor::finish_got(Peer& peer, Arrival arrival) {
  if (peer.awaiting_got.empty()) return;
  if (arrival != Arrival::intact) owner_.fail_progress(buffer_fault_error);
  finish(peer.awaiting_got.front());
  peer.awaiting_got.pop_front();
}

void Accessor::on_transfer(Peer& peer) {
  const Piece& piece = peer.with_adapter.front();
  const Access& access = *piece.access;
  if (piece.staged && !access.is_put)
    copy_bytes({piece.staged->bytes, piece.size}, bytes_of(piece).data());
  (access.is_put ? counters.bytes_written : counters.bytes_read) += piece.size;
  peer.bytes_accessed += piece.size;
  access.target->setbacks = 0;
  finish(piece);
  peer.with_adapter.pop_front();
}

void Accessor::finish(const Piece& piece, const candor_error* error) {
  Access& access = *piece.access;
  if ((access.left -= piece.size) != 0) return;
  --access.target->unfinished;
  if (access.copy.empty()) --access.target->borrowed;
  if (access.request != nullptr) finished_.emplace_back(access.request, error);
  accesses_.drop(access);
}

// An answer for no bytes leaves the next piece to the stream, where the target reports it.
void Accessor::on_answer(Target& target, const KeyReply& answer) {
  if (target.asking != answer.serial) return;
  target.asking = 0;
  if (answer.epoch != target.peer.epoch) return;
  if (answer.begin >= answer.end) {
    target.setbacks = most_setbacks + 1;
    return;
  }
  target.layout = {answer.base, answer.unit};
  find_grant(target, {});
  target.grants[answer.end] = answer;
}

// An answer that is still on its way may hold a key to these bytes too.
void Accessor::on_revocation(Target& target, const KeyRequest& request) {
  const auto begin = static_cast<uint64_t>(request.place.offset);
  target.grants.erase(target.grants.upper_bound(begin),
                      target.grants.upper_bound(std::max(begin, begin + request.revoked_bytes)));
  target.asking = 0;
}

void Accessor::interrupt(Peer& peer) {
  if (!peer.with_adapter.empty()) ++peer.with_adapter.front().access->target->setbacks;
  for (; !peer.with_adapter.empty(); peer.with_adapter.pop_back()) {
    const Piece& lost = peer.with_adapter.back();
    Target& target = *lost.access->target;
    target.waiting.push_front({lost.access, lost.from, lost.size});
    if (!target.is_linked()) with_waiting_.push_back(target);
  }
}

void Accessor::fail_accesses(Peer& peer) {
  interrupt(peer);
  for (Target& target : with_waiting_) {
    if (&target.peer == &peer) peer.awaiting_got.splice(peer.awaiting_got.end(), target.waiting);
  }
  for (const Piece& piece : std::exchange(peer.awaiting_got, {})) finish(piece, peer.error);
}

}  // namespace candor::engine
