// Closes idle connections while a rank has more than it should. The caps are soft: they make nobody
// wait, and a connection that is in use stays.
#pragma once

#include <unordered_map>

#include "connmgr/pair.h"

namespace candor::connmgr {

struct Caps {
  int all = INT32_MAX;
  int rdma = INT32_MAX;
  int tcp = INT32_MAX;
};

class Evictor {
 public:
  Evictor(EventLoop& loop, std::unordered_map<int, Pair>& pairs, const Tally& tally, Caps caps)
      : loop_(loop), pairs_(pairs), tally_(tally), caps_(caps) {}

  const Caps& caps() const { return caps_; }
  bool has_room_for_rdma() const { return tally_.rdma < caps_.rdma; }

  // After the tally has changed.
  void check();
  // For when the adapter refuses a queue pair. False if no connection could give way.
  bool lower_rdma_cap();
  void stop();

 private:
  void sweep(Clock::duration period);

  EventLoop& loop_;
  std::unordered_map<int, Pair>& pairs_;
  const Tally& tally_;
  Caps caps_;
  bool stopped_ = false;
  EventLoop::Subscription timer_;
};

}  // namespace candor::connmgr
