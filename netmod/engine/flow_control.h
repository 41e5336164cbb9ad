// Bounds the memory in messages that no receive has matched. Under the bound, credit goes back to a
// sender as its messages arrive. Over it none does, and the sender keeps its payloads.
#pragma once

#include "netmod/engine/packer.h"

namespace candor::engine {

class FlowControl {
 public:
  FlowControl(uint64_t limit, int ranks, EngineOwner& owner, Packer& packer);

  // A sender starts with `first_credit`, and gets the rest of its window after its first message.
  uint64_t first_debt() const { return window_ - first_credit; }

  void on_arrival(Peer& peer, uint64_t charge) {
    peer.owed += charge;
    if (peer.owed >= window_ / 4) [[unlikely]]
      repay(peer);
  }

  bool has_room() const { return unmatched_ < limit_; }
  void stored(uint64_t size) { unmatched_ += charge_for(size); }
  void matched(uint64_t size) {
    unmatched_ -= charge_for(size);
    if (!starved_.empty() && has_room()) [[unlikely]]
      repay_starved();
  }

  // For a program that cannot go on unless more is buffered.
  void double_limit();

 private:
  void repay(Peer& peer);
  void repay_starved();

  uint64_t limit_;
  uint64_t window_;
  EngineOwner& owner_;
  Packer& packer_;
  uint64_t unmatched_ = 0;
  std::vector<Peer*> starved_;
};

}  // namespace candor::engine
