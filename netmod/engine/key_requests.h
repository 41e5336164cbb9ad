// Requests for keys to windows go through the stream, which is quick. If the peer is slow to answer
// it is probably computing, so they are then put to its service thread too.
#pragma once

#include <deque>
#include <map>

#include "netmod/engine/packer.h"

namespace candor::engine {

class KeyRequests {
 public:
  KeyRequests(EngineOwner& owner, Packer& packer) : owner_(owner), packer_(packer) {}

  // Returns its serial.
  uint64_t ask(Peer& peer, KeyRequest request) {
    request.serial = ++last_serial_;
    open_[{peer.rank, request.serial}] = request;
    impatience_.push_back({Clock::now() + patience, {peer.rank, request.serial}});
    write_record(peer.outbox, request);
    packer_.flush_soon(peer);
    return request.serial;
  }

  // Nothing if it has been answered already.
  std::optional<KeyRequest> close(const Peer& peer, uint64_t serial) {
    const auto entry = open_.extract({peer.rank, serial});
    return entry ? std::optional(entry.mapped()) : std::nullopt;
  }

  void progress() {
    for (; !impatience_.empty(); impatience_.pop_front()) {
      const auto& [time, key] = impatience_.front();
      const auto open = open_.find(key);
      if (open == open_.end()) continue;
      if (Clock::now() < time || !owner_.call_for_key(key.first, open->second)) return;
    }
  }

 private:
  using Key = std::pair<int, uint64_t>;
  static constexpr std::chrono::milliseconds patience{2};

  EngineOwner& owner_;
  Packer& packer_;
  uint64_t last_serial_ = 0;
  std::map<Key, KeyRequest> open_;
  std::deque<std::pair<Clock::time_point, Key>> impatience_;
};

}  // namespace candor::engine
