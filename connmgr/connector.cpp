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

void Connector::on_hello(std::unique_ptr<Channel> channel, const Hello& hello) {
  const int peer = hello.from.rank;
  if (peer < 0 || peer >= context_.self.ranks || peer == context_.self.rank) return;
  if (!hello.parting && !has_room(hello.insistent)) return channel->send(Busy{});
  pair(peer).on_hello(std::move(channel), hello);
}

void Connector::wind_down() {
  winding_down_ = true;
  // Other ranks can still call, and descriptors must not run out.
  if (evictor_.caps().tcp >= context_.self.ranks && evictor_.caps().rdma >= context_.self.ranks) {
    evictor_.stop();
  }
}

// The cap is a quarter of the descriptors, so even the higher mark leaves the application some.
bool Connector::has_room(bool has_waited) const {
  const int64_t cap = std::max(evictor_.caps().tcp, 2);
  return tally_.tcp + tally_.channels < (has_waited ? 2 * cap : cap * 3 / 2);
}

void Connector::await_turn(Pair& pair) {
  waiting_calls_.push_back(&pair);
  place_calls();
}

void Connector::place_calls() {
  while (!waiting_calls_.empty() && calls_this_period_ < calls_per_period &&
         has_room(crowded_periods_ >= most_crowded_periods)) {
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
