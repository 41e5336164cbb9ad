#include "connmgr/peer_state.h"

#include <algorithm>

namespace candor::connmgr {
namespace {

PeerStep enter(PeerState state, Phase phase, PeerAction action = PeerAction::none) {
  state.phase = phase;
  return {state, action};
}

PeerState without_link(PeerState state) {
  state.linked = false;
  state.needed = true;
  return state;
}

// A connection that one end has lost is of no use to the other.
PeerState in_view_of(PeerState state, RemoteState other) {
  state.epoch = std::max(state.epoch, other.epoch);
  return state.linked && !other.linked ? without_link(state) : state;
}

PeerStep call_if_quiet(PeerState state) {
  return state.phase == Phase::quiet ? enter(state, Phase::calling, PeerAction::call)
                                     : PeerStep{state};
}

PeerStep try_later(PeerState state) {
  return state.needed ? enter(state, Phase::backing_off, PeerAction::back_off)
                      : enter(state, Phase::quiet);
}

// When both ends call at once, the lower rank's call goes ahead. The other can still arrive after
// that handshake has finished, and its epoch then gives it away.
PeerStep answer(PeerState state, bool from_lower_rank, RemoteState other) {
  const bool free = state.phase == Phase::quiet || state.phase == Phase::backing_off ||
                    (state.phase == Phase::calling && from_lower_rank);
  if (!free || other.epoch < state.epoch) return {state, PeerAction::refuse};
  return enter(in_view_of(state, other), Phase::following, PeerAction::follow);
}

}  // namespace

PeerStep next_step(PeerState state, PeerEvent event, RemoteState other) {
  using E = PeerEvent;
  if (event == E::hello_from_lower_rank || event == E::hello_from_higher_rank) {
    return answer(state, event == E::hello_from_lower_rank, other);
  }
  if (state.phase == Phase::failed) return {state};
  switch (event) {
    case E::needed: return state.linked ? PeerStep{state} : call_if_quiet(without_link(state));
    case E::unlinked: return state.linked ? call_if_quiet(without_link(state)) : PeerStep{state};
    case E::review: return state.linked ? call_if_quiet(state) : PeerStep{state};
    case E::welcome: return enter(in_view_of(state, other), Phase::leading, PeerAction::lead);
    case E::busy: return try_later(in_view_of(state, {other.epoch, state.linked}));
    case E::aborted: return try_later(state);
    case E::retry: return enter(state, Phase::calling, PeerAction::call);
    case E::joined:
    case E::parted: return {{.linked = event == E::joined, .epoch = state.epoch + 1}};
    case E::unreachable:
      // Losing the control network never fails a connection that works.
      if (state.linked) return enter(state, Phase::quiet);
      [[fallthrough]];
    default: return enter(without_link(state), Phase::failed, PeerAction::fail);
  }
}

}  // namespace candor::connmgr
