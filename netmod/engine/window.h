// A window, as both the target of other ranks' puts and gets and the origin of this rank's.
#pragma once

#include <list>
#include <map>
#include <set>

#include "netmod/engine/peer.h"

struct candor_window {};

namespace candor::engine {

// How places become addresses. The sum wraps, as pointers into a dynamic window need it to.
struct Layout {
  uint64_t address_of(const Place& place) const {
    return base + static_cast<uint64_t>(place.displacement) * unit +
           static_cast<uint64_t>(place.offset);
  }

  uint64_t base = 0;
  uint64_t unit = 0;
};

// Memory of this rank's. Parts of it are registered when a peer first asks for them.
struct Region {
  uint64_t size = 0;
  std::map<std::pair<uint64_t, const regcache::Cache*>, regcache::Lease>
      leases;  // by start and adapter
  std::set<Peer*> key_holders;
};

// Another rank's part of the window. It is on the accessor's list while it has pieces waiting.
struct Target : Hook {
  explicit Target(Peer& of) : peer(of) {}

  Peer& peer;
  std::optional<Layout> layout;
  std::map<uint64_t, KeyReply> grants;  // by their ends
  uint64_t asking = 0;                  // the serial of the request that counts
  std::list<Piece> waiting;
  uint64_t end_of_last_put = 0;
  size_t unfinished = 0;     // accesses
  size_t borrowed = 0;       // those of them that still need the caller's buffer
  bool unconfirmed = false;  // Puts are in the stream
  bool busy = false;         // it is in the window's list
  unsigned setbacks = 0;     // connections in a row that broke under its transfers
};

struct Window : candor_window {
  uint64_t id = 0;
  Layout layout;
  std::map<uint64_t, Region> regions;  // by address
  size_t revocations = 0;              // that are unanswered
  std::unordered_map<int, Target> targets;
  std::vector<Target*> busy;
};

using Windows = std::unordered_map<uint64_t, std::unique_ptr<Window>>;

inline Window* find_window(const Windows& windows, uint64_t id) {
  const auto found = windows.find(id);
  return found != windows.end() ? found->second.get() : nullptr;
}

}  // namespace candor::engine
