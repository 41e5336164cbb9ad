// All of a rank's pairs. It makes connections on demand, at a pace that the host can bear.
#pragma once

#include <deque>
#include <set>

#include "connmgr/evictor.h"

namespace candor::connmgr {

class Connector {
 public:
  Connector(ConnectContext context, Caps caps);

  // A pair needs its peer's card before it can call.
  Pair& pair(int peer) { return pairs_.try_emplace(peer, *this, peer).first->second; }
  const std::unordered_map<int, Pair>& pairs() const { return pairs_; }
  void on_hello(std::unique_ptr<Channel> channel, Hello hello);

  // From MPI_Finalize on, connections that work are left alone.
  void wind_down();
  bool is_winding_down() const { return winding_down_; }

  // The rest is for the pairs.
  ConnectContext& context() { return context_; }
  Evictor& evictor() { return evictor_; }
  void await_turn(Pair& pair);
  void recount(const Tally& before, const Tally& now);
  // A handshake ends inside its own methods, so it is destroyed afterwards.
  void discard(std::unique_ptr<Handshake> handshake);
  const std::string& intern(const std::string& host) { return *hosts_.insert(host).first; }
  void note_reached(const Card& card) { reached_.insert(card.network_id); }
  bool has_reached(const Card& card) const { return reached_.contains(card.network_id); }

 private:
  // How many sockets may be open for a call to go ahead, in halves of the cap.
  enum class CallPriority { fresh = 3, overdue = 4, parting = 5 };

  bool has_room(CallPriority claim) const;
  void place_calls();

  ConnectContext context_;
  Tally tally_;
  std::set<std::string> hosts_;
  std::set<uint64_t> reached_;
  std::unordered_map<int, Pair> pairs_;
  Evictor evictor_;
  bool winding_down_ = false;
  std::deque<Pair*> waiting_calls_;
  size_t calls_this_period_ = 0;
  unsigned crowded_periods_ = 0;
  std::vector<std::unique_ptr<Handshake>> discarded_;
  EventLoop::Subscription pace_timer_;
  EventLoop::Subscription discard_timer_;
};

}  // namespace candor::connmgr
