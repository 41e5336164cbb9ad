// The life of the connection to one peer, as a pure function. Pair carries out the actions.
//
// Connecting, reconnecting, evicting and returning to RDMA are all one handshake. The caller leads
// it and the callee follows, and a pair has at most one at a time.
#pragma once

#include <compare>
#include <cstdint>

namespace candor::connmgr {

enum class Phase : uint8_t { quiet, calling, leading, following, backing_off, failed };

struct PeerState {
  Phase phase = Phase::quiet;
  bool linked = false;  // a connection carries the stream
  bool needed = false;  // there is none, and this end may not rest until a handshake has finished
  uint32_t epoch = 0;   // how many handshakes have finished, at either end

  auto operator<=>(const PeerState&) const = default;
};

enum class PeerEvent : uint8_t {
  needed,
  unlinked,  // the connection broke, or a handshake is about to replace it
  review,    // the connection should be closed or bettered
  hello_from_lower_rank,
  hello_from_higher_rank,
  welcome,
  busy,
  unreachable,
  joined,
  parted,
  aborted,  // the handshake ended early
  retry,
  fatal,
};

// What a Hello, Welcome or Busy says of the other end.
struct RemoteState {
  uint32_t epoch = 0;
  bool linked = false;
};

enum class PeerAction : uint8_t { none, call, lead, follow, refuse, back_off, fail };

struct PeerStep {
  PeerState state;
  PeerAction action = PeerAction::none;
};

// If `linked` goes from true to false, the connection is to be stopped before the action.
PeerStep next_step(PeerState state, PeerEvent event, RemoteState other = {});

}  // namespace candor::connmgr
