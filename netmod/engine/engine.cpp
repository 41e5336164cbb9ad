#include "netmod/engine/engine.h"

#include <fmt/format.h>

namespace candor::engine {
namespace {

using namespace std::chrono_literals;

// How long nothing may move, with senders held back, before more is buffered: soon if this rank
// waits on one of them or is held back itself, and otherwise in case the cycle is a longer one.
constexpr auto patience_in_a_cycle = 1s;
constexpr auto patience_otherwise = 30s;

template <typename Body>
bool read_body(const Record& record, Body& body, size_t longest_header = 0) {
  if (record.body.size() < sizeof body || record.body.size() > sizeof body + longest_header)
    return false;
  std::memcpy(&body, record.body.data(), sizeof body);
  return true;
}

// The others are checked against the buffers that they are meant for.
size_t most_payload(Kind kind) {
  const bool needs_room = kind == Kind::eager || kind == Kind::synchronous || kind == Kind::active;
  return needs_room ? link::longest_eager : longest_payload;
}

}  // namespace

// A peer as its link sees it.
class Engine::PeerStream final : public Peer {
 public:
  PeerStream(Engine& engine, int rank)
      : Peer(rank, engine.spares_), engine_(engine), inbox_(*this) {}

  bool take_whole(const Record& record) {
    Eager body;
    return record.prefix.kind == Kind::eager && !broken &&
           read_body(record, body, padded_head_size) &&
           engine_.receiver_.deliver_if_expected(*this, body.label,
                                                 {record.payload, record.prefix.payload_size});
  }
  Destination on_record(const Record& record) { return engine_.dispatch(*this, record); }
  void on_payload(const Destination& destination, size_t size, Arrival arrival) {
    if (destination.message != nullptr)
      engine_.receiver_.on_payload(*destination.message, size, arrival);
    if (destination.answers_get) engine_.accessor_.finish_got(*this, arrival);
  }

 private:
  void consume(Bytes bytes) override {
    if (!kept.empty()) [[unlikely]]
      return keep(bytes);
    if (!broken) inbox_.consume(bytes);
  }
  void keep(Bytes bytes) override {
    if (kept.empty()) engine_.with_kept_bytes_.push_back(this);
    kept.insert(kept.end(), bytes.begin(), bytes.end());
  }
  Landing landing() const override { return inbox_.landing(); }
  void landed(size_t size) override { inbox_.landed(size); }
  void landing_vanished() override { inbox_.landing_vanished(); }
  void transfer_finished(uint64_t token) override {
    token == Accessor::token ? engine_.accessor_.on_transfer(*this)
                             : engine_.receiver_.on_read(token);
  }
  void needs_flush() override { engine_.packer_.flush_soon(*this); }
  void loan_returned(void* owner) override {
    engine_.sender_.loan_returned(*static_cast<Outgoing*>(owner));
  }
  void loan_vanished(void* owner) override {
    engine_.sender_.loan_vanished(*static_cast<Outgoing*>(owner));
  }
  void broke(const Failure& /*failure*/) override { engine_.owner_.replace_connection(rank); }

  Engine& engine_;
  Inbox<PeerStream&> inbox_;
};

Engine::Engine(int ranks, const candor_host& host, const Settings& settings, EngineOwner& owner)
    : owner_(owner),
      ranks_(ranks),
      peers_(ranks),
      packer_(owner),
      flow_(settings.unmatched_limit, ranks, owner, packer_),
      sender_(host, settings, owner, packer_),
      receiver_(host, owner, packer_, flow_),
      accessor_(host, key_requests_, sender_, packer_, owner) {}

Peer& Engine::add_peer(int rank) {
  Peer& added = *(peers_[rank] = std::make_unique<PeerStream>(*this, rank));
  added.owed = flow_.first_debt();
  if (phase_ != Phase::running) write_record(added.outbox, Goodbye{});
  return added;
}

bool Engine::reach(Peer& peer, const Operation& operation) {
  peer.called_for = operation;
  return peer.error == nullptr;
}

candor_operation* Engine::send(const candor_active_message& message) {
  Peer& to = peer(message.peer);
  count_send(message.size);
  to.one_sided = true;
  if (!to.called && !reach(to, {CANDOR_SEND, to.rank, message.size})) [[unlikely]] {
    owner_.fail_progress(*to.error);
    return nullptr;
  }
  return sender_.send(to, message);
}

candor_operation* Engine::probe(const candor_envelope& pattern, int peer, bool take,
                                candor_status& status) {
  candor_operation* found = receiver_.probe(pattern, take, status);
  const candor_error* missed = std::exchange(wildcard_probe_error_, nullptr);
  if (found != nullptr) return found;
  status.error = peer == CANDOR_ANY ? missed : error_of(peer);
  last_probe_ = {CANDOR_RECEIVE, peer, 0, pattern};
  probe_epoch_ = packer_.epoch();
  return nullptr;
}

void Engine::consume_kept() {
  for (Peer* each : std::exchange(with_kept_bytes_, {}))
    each->consume(std::exchange(each->kept, {}));
}

bool Engine::progress() {
  // A callback can lead back here, through an attribute's destructor for one.
  if (packer_.in_progress()) [[unlikely]]
    return false;
  packer_.begin_progress();
  bool progressed = !with_kept_bytes_.empty();
  if (progressed) [[unlikely]]
    consume_kept();
  for (link::Link* link : links_) progressed |= link->poll();
  if (receiver_.is_withholding()) [[unlikely]]
    relieve_senders(progressed);
  key_requests_.progress();
  progressed |= accessor_.progress();
  progressed |= sender_.complete_finished();
  packer_.end_progress();
  return progressed;
}

void Engine::relieve_senders(bool progressed) {
  receiver_.fetch_held_back();
  if (progressed || !receiver_.is_withholding()) return stall_.reset();
  const auto now = Clock::now();
  if (!stall_) stall_ = {now, now + patience_in_a_cycle};
  if (now < stall_->next_look) return;
  stall_->next_look = now + patience_in_a_cycle;
  if (now - stall_->since >= patience_otherwise || phase_ != Phase::running ||
      sender_.is_held_back() || receiver_.awaits_withheld_sender()) {
    flow_.double_limit();
    stall_.reset();
  }
}

Destination Engine::dispatch(Peer& peer, const Record& record) {
  if (peer.broken) [[unlikely]]
    return {};
  if (const auto destination = interpret(peer, record)) [[likely]]
    return *destination;
  peer.broken = true;
  owner_.lose(
      peer.rank,
      {Code::protocol_error,
       fmt::format("reading a record of kind {} with a body of {} bytes and a payload of {}",
                   static_cast<int>(record.prefix.kind), record.body.size(),
                   record.prefix.payload_size),
       "a record is malformed, or refers to no transfer"});
  return {};
}

std::optional<Destination> Engine::interpret(Peer& peer, const Record& record) {
  constexpr size_t header_limit = CANDOR_ACTIVE_HEADER_LIMIT;
  if (record.prefix.payload_size > most_payload(record.prefix.kind)) return std::nullopt;
  switch (record.prefix.kind) {
    case Kind::eager:
      if (Eager body; read_body(record, body, padded_head_size))
        return receiver_.on_eager(peer, record, body.label, std::nullopt);
      break;
    case Kind::synchronous:
      if (Synchronous body; read_body(record, body))
        return receiver_.on_eager(peer, record, body.label, body.send);
      break;
    case Kind::active:
      if (Active body; read_body(record, body, header_limit))
        return receiver_.on_active(peer, record, body.handler, record.body.subspan(sizeof body));
      break;
    case Kind::data:
      if (Data body; read_body(record, body, padded_head_size))
        return receiver_.on_data(peer, record, body);
      break;
    case Kind::announce:
      if (Announce body; read_body(record, body) && !peer.announced.contains(body.send)) {
        receiver_.on_announce(peer, record, body);
        return Destination{};
      }
      break;
    case Kind::active_announce:
      if (ActiveAnnounce body;
          read_body(record, body, header_limit) && !peer.announced.contains(body.send)) {
        receiver_.on_active_announce(peer, record, body, record.body.subspan(sizeof body));
        return Destination{};
      }
      break;
    case Kind::offer:
      if (Offer body; read_body(record, body) && body.size != 0) {
        receiver_.on_offer(peer, body);
        return Destination{};
      }
      break;
    case Kind::resume:
      if (Resume body;
          read_body(record, body) && sender_.on_resume(peer, body, record.prefix.flags))
        return Destination{};
      break;
    case Kind::credit:
      if (Credit body; read_body(record, body)) {
        peer.credit += body.bytes;
        return Destination{};
      }
      break;
    case Kind::goodbye: peer.departed = true; return Destination{};
    default: return interpret_one_sided(peer, record);
  }
  return std::nullopt;
}

std::optional<Destination> Engine::interpret_one_sided(Peer& peer, const Record& record) {
  const Kind kind = record.prefix.kind;
  if (Put body; kind == Kind::put && read_body(record, body, padded_head_size))
    return exposer_.on_put(peer, record, body);
  if (kind == Kind::got) return accessor_.on_got(peer, record);
  if (Get body; kind == Kind::get && read_body(record, body) && body.size <= longest_payload) {
    exposer_.on_get(peer, body);
  } else if (KeyRequest request; kind == Kind::key_request && read_body(record, request)) {
    write_record(peer.outbox, answer(peer, request));
    packer_.flush_soon(peer);
  } else if (KeyReply reply; kind == Kind::key_reply && read_body(record, reply)) {
    on_answer(peer, reply);
  } else {
    return std::nullopt;
  }
  return Destination{};
}

}  // namespace candor::engine
