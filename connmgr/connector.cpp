#include "connmgr/connector.h"

namespace candor::connmgr {
namespace {

// An all-to-all would otherwise hold a socket for every peer at once, and flood listen queues.
// Pacing by time means that peers that do not answer hold nobody else up.
constexpr size_t calls_per_period = 32;
constexpr std::chrono::milliseconds pace_period{5};
// Where descriptors are short, a call waits this long for others to close before it crowds in.
constexpr unsigned most_crowded_periods = 40;

}  // namespace

Connector::Connector(ConnectContext context, Caps caps)
    : context_(std::move(context)),
      reached_{context_.self.card.network_id},
      evictor_(context_.loop, pairs_, tally_, caps) {}

void Connector::on_hello(std::unique_ptr<Channel> channel, Hello hello) {
  const auto peer = context_.owner.number_of(hello.from.identity);
  if (!peer || *peer == context_.self.rank) return;
  hello.from.rank = *peer;
  const CallPriority claim = hello.parting     ? CallPriority::parting
                             : hello.insistent ? CallPriority::overdue
                                               : CallPriority::fresh;
  if (!has_room(claim)) return channel->send(Busy{});
  pair(*peer).on_hello(std::move(channel), hello);
}

void Connector::wind_down() {
  winding_down_ = true;
  // Other ranks can still call, and descriptors must not run out.
  if (evictor_.caps().tcp >= context_.self.ranks && evictor_.caps().rdma >= context_.self.ranks) {
    evictor_.stop();
  }
}

// The cap is at most half of the descriptors, and the highest priority allows twice the cap.
bool Connector::has_room(CallPriority claim) const {
  return 2 * int64_t{tally_.tcp + tally_.channels} <
         static_cast<int64_t>(claim) * std::max(evictor_.caps().tcp, 4);
}

void Connector::await_turn(Pair& pair) {
  waiting_calls_.push_back(&pair);
  place_calls();
}

void Connector::place_calls() {
  while (!waiting_calls_.empty() && calls_this_period_ < calls_per_period &&
         has_room(crowded_periods_ >= most_crowded_periods ? CallPriority::overdue
                                                           : CallPriority::fresh)) {
    Pair& pair = *waiting_calls_.front();
    waiting_calls_.pop_front();
    if (pair.state().phase != Phase::calling) continue;
    crowded_periods_ = 0;
    ++calls_this_period_;
    pair.dial();
  }
  if (pace_timer_ || (calls_this_period_ == 0 && waiting_calls_.empty())) return;
  pace_timer_ = context_.loop.after(pace_period, [this] {
    pace_timer_.reset();
    calls_this_period_ = 0;
    ++crowded_periods_;
    place_calls();
  });
}

void Connector::recount(const Tally& before, const Tally& now) {
  tally_.rdma += now.rdma - before.rdma;
  tally_.tcp += now.tcp - before.tcp;
  tally_.channels += now.channels - before.channels;
  evictor_.check();
}

void Connector::discard(std::unique_ptr<Handshake> handshake) {
  handshake->hang_up();
  discarded_.push_back(std::move(handshake));
  discard_timer_ = context_.loop.after({}, [this] { discarded_.clear(); });
}

}  // namespace candor::connmgr
