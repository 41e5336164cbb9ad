#include "connmgr/pair.h"

#include <fmt/format.h>

#include "connmgr/connector.h"
#include "connmgr/follower.h"
#include "connmgr/leader.h"
#include "diag/counters.h"
#include "diag/flight_recorder.h"

namespace candor::connmgr {
namespace {

using namespace std::chrono_literals;

constexpr int call_rounds = 5;
constexpr auto worrying_silence = 60s;
// With these, a handshake is tried again for about half a minute.
constexpr uint8_t most_setbacks = 12;
constexpr uint8_t most_put_offs = 8;
constexpr auto first_back_off = 5ms;
constexpr uint8_t most_fruitless = 3;
constexpr auto first_rdma_delay = 1s;
constexpr uint8_t most_rdma_doublings = 8;

const std::string unknown_host = "an unknown host";

}  // namespace

Pair::Pair(Connector& connector, int peer)
    : connector_(connector), peer_(peer), host_(&unknown_host) {}

void Pair::part() {
  parting_ = true;
  apply(PeerEvent::review);
}

void Pair::give_up(const Failure& failure) {
  if (apply(PeerEvent::fatal) == PeerAction::fail) {
    connector_.context().owner.connect_failed(peer_, failure);
  }
}

PeerAction Pair::apply(PeerEvent event, RemoteState other) {
  const auto [next, action] = next_step(state_, event, other);
  const PeerState last = std::exchange(state_, next);
  if (last.linked && !next.linked) stop_connection();
  if (last.phase != next.phase) {
    call_.reset();
    if (next.phase != Phase::calling && next.phase != Phase::leading) parting_ = false;
    if (handshake_) connector_.discard(std::move(handshake_));
    set_timers(action);
  }
  if (action == PeerAction::call) parting_ ? dial() : connector_.await_turn(*this);
  recount();
  return action;
}

void Pair::stop_connection() {
  holds_old_socket_ = std::exchange(carrier_, Carrier::none) == Carrier::tcp;
  auto trouble = connector_.context().owner.stop(peer_);
  flight::note("stopped connection {} to rank {}", state_.epoch, peer_);
  if (!trouble) return;
  counters.connections_broken += trouble->first_hand ? 1 : 0;
  connector_.context().log.info("the connection to rank {} ended: {}", peer_,
                                trouble->failure.step);
  trouble_ = std::make_unique<Trouble>(std::move(*trouble));
}

void Pair::set_timers(PeerAction action) {
  EventLoop& loop = connector_.context().loop;
  timer_.reset();
  if (action == PeerAction::back_off) {
    timer_ = loop.after(
        with_jitter(first_back_off * (1 << std::max(aborted_handshakes_, busy_answers_))),
        [this] { apply(PeerEvent::retry); });
  } else if (state_.phase == Phase::quiet && state_.linked && hopes_for_rdma_) {
    try_rdma_later();
  }
  if (state_.phase == Phase::quiet || state_.phase == Phase::failed) return silence_timer_.reset();
  if (silence_timer_) return;
  silence_timer_ = loop.after(worrying_silence, [this] {
    if (!state_.needed) return;
    ConnectionOwner& owner = connector_.context().owner;
    owner.warn({.code = Code::peer_silent,
                .step = fmt::format("waiting {} s for the handshake", worrying_silence.count()),
                .cause = fmt::format("rank {} has not answered; why is unknown", peer_),
                .during = owner.operation_with(peer_)},
               "still waiting");
  });
}

// A pair that has nothing to say stays as it is.
void Pair::try_rdma_later() {
  ConnectContext& context = connector_.context();
  const auto delay = with_jitter(first_rdma_delay * (1 << rdma_attempts_));
  timer_ =
      context.loop.after(delay, [this, &context, before = context.owner.use_of(peer_).traffic] {
        if (connector_.is_winding_down()) return;
        rdma_attempts_ = std::min<uint8_t>(rdma_attempts_ + 1, most_rdma_doublings);
        const bool worthwhile = context.owner.use_of(peer_).traffic != before;
        if (!worthwhile || !connector_.evictor().has_room_for_rdma()) return try_rdma_later();
        apply(PeerEvent::review);
      });
}

Introduction Pair::introduction() const {
  const ConnectContext& context = connector_.context();
  Introduction us{context.self.identity(),
                  context.self.host,
                  context.settings.link,
                  {state_.epoch, state_.linked}};
  if (trouble_) us.last_break = {trouble_->failure.step, trouble_->first_hand, trouble_->refused};
  return us;
}

void Pair::dial() {
  if (state_.phase != Phase::calling || call_) return;
  const ConnectContext& context = connector_.context();
  flight::note("calling rank {} after connection {}", peer_, state_.epoch);
  call_ = std::make_unique<Call>(
      context.loop, context.self, *card_,
      Hello{introduction(), parting_, busy_answers_ == most_put_offs}, call_rounds,
      [this](Result<Call::Answer> answer) { on_answer(std::move(answer)); });
  recount();
}

void Pair::on_answer(Result<Call::Answer> answer) {
  ConnectContext& context = connector_.context();
  if (!answer) {
    // Descriptors come free as other connections close.
    if (answer.error().code == Code::out_of_resources)
      return end({.event = PeerEvent::aborted, .failure = explain(answer.error())});
    if (apply(PeerEvent::unreachable) != PeerAction::fail) return;
    return context.owner.connect_failed(peer_, explain(answer.error()));
  }
  connector_.note_reached(*card_);
  std::stable_partition(card_->addresses.begin(), card_->addresses.end(),
                        [&](const IpAddress& each) { return each == answer->address; });
  if (const auto* busy = std::get_if<Busy>(&answer->message)) {
    busy_answers_ = std::min<uint8_t>(busy_answers_ + 1, most_put_offs);
    apply(PeerEvent::busy, {busy->epoch});
  } else if (auto* welcome = std::get_if<Welcome>(&answer->message);
             welcome != nullptr && context.owner.number_of(welcome->from.identity) == peer_) {
    welcome->from.rank = peer_;
    apply(PeerEvent::welcome, welcome->from.standing);
    Leader::Orders orders{.parting = parting_,
                          .avoid_rdma = !state_.linked && fruitless_ >= most_fruitless,
                          .may_wait = state_.epoch != 0 && aborted_handshakes_ + 1 < most_setbacks};
    if (state_.linked)
      orders.retry_before = Clock::now() - first_rdma_delay * (1 << rdma_attempts_) / 2;
    begin(std::make_unique<Leader>(context, static_cast<HandshakeOwner&>(*this),
                                   std::move(answer->channel), *welcome, orders),
          welcome->from);
  } else {
    give_up({.code = Code::link_lost,
             .step = fmt::format("calling rank {}", peer_),
             .cause = "the other end has given up on the connection, after an error of its own"});
  }
}

void Pair::on_hello(std::unique_ptr<Channel> channel, const Hello& hello) {
  if (state_.phase == Phase::failed) return channel->send(Refused{});
  // A call that is still waiting for its turn competes with nothing.
  const bool yields = hello.from.identity < connector_.context().self.identity() || !call_;
  if (apply(yields ? PeerEvent::hello_from_lower_rank : PeerEvent::hello_from_higher_rank,
            hello.from.standing) != PeerAction::follow) {
    return channel->send(Busy{state_.epoch});
  }
  begin(std::make_unique<Follower>(connector_.context(), static_cast<HandshakeOwner&>(*this),
                                   std::move(channel), hello),
        hello.from);
}

void Pair::begin(std::unique_ptr<Handshake> handshake, const Introduction& peer) {
  host_ = &connector_.intern(peer.host);
  handshake_ = std::move(handshake);
  recount();
  handshake_->start();
}

bool Pair::make_room() { return connector_.evictor().lower_rdma_cap(); }

void Pair::end(Ending ending) {
  ConnectionOwner& owner = connector_.context().owner;
  if (ending.event == PeerEvent::aborted && state_.needed &&
      ++aborted_handshakes_ >= most_setbacks) {
    ending.event = PeerEvent::fatal;
  }
  if (ending.event == PeerEvent::fatal) {
    return give_up(ending.failure.value_or(
        Failure{Code::path_failed, "shaking hands", "the other end has no usable port"}));
  }
  if (ending.event == PeerEvent::aborted) {
    if (ending.failure) {
      connector_.context().log.info("a handshake with rank {} ended early: {}", peer_,
                                    ending.failure->step);
    }
    return void(apply(ending.event));
  }
  const uint64_t traffic = owner.use_of(peer_).traffic;
  const bool fruitless = trouble_ && std::exchange(traffic_joined_, traffic) == traffic;
  fruitless_ = fruitless ? std::min<uint8_t>(fruitless_ + 1, most_fruitless) : 0;
  traffic_joined_ = traffic;
  aborted_handshakes_ = busy_answers_ = 0;
  idle_looks_ = 0;
  trouble_.reset();
  holds_old_socket_ = false;
  carrier_ = ending.carrier;
  hopes_for_rdma_ = ending.could_be_better;
  if (carrier_ == Carrier::rdma) rdma_attempts_ = 0;
  counters.connections_evicted += parting_ ? 1 : 0;
  apply(ending.event);
  if (ending.event == PeerEvent::parted) owner.rest(peer_);
}

unsigned Pair::look_for_idleness() {
  const auto [traffic, busy] = connector_.context().owner.use_of(peer_);
  const bool moved = std::exchange(traffic_seen_, traffic) != traffic;
  return idle_looks_ = moved || busy || state_.phase != Phase::quiet ? 0 : idle_looks_ + 1;
}

// A firewall can refuse a call too, so a refusal shows death only where calls have got through.
Failure Pair::explain(Failure failure) const {
  if (failure.code == Code::out_of_resources) return failure;
  const bool known = state_.epoch != 0;
  if (known) failure.peer = fmt::format("rank {} on {}", peer_, *host_);
  if (trouble_) failure.checked = "before that, " + trouble_->failure.step;
  if (failure.error_number == ECONNREFUSED && (known || connector_.has_reached(*card_))) {
    return peer_died(peer_, "its host answers, but its control port has closed",
                     std::move(failure));
  }
  if (known) failure.summary = "a rank that was connected can no longer be reached";
  if (known)
    failure.fix = fmt::format("(administrator) check that {} is up and on the network", *host_);
  return failure;
}

void Pair::recount() {
  const Tally now{carrier_ == Carrier::rdma, carrier_ == Carrier::tcp,
                  int{call_ || handshake_} + int{holds_old_socket_}};
  connector_.recount(std::exchange(counted_, now), now);
}

}  // namespace candor::connmgr
