// Ranks' accounts of themselves, for jobs too large to run.
#pragma once

#include <fmt/format.h>

#include "connmgr/status/waits.h"

namespace candor {

constexpr int job_size = 4096;

inline connmgr::RankState rank_that_is(connmgr::Activity activity, int rank) {
  using connmgr::Activity;
  const bool blocked = activity == Activity::waiting || activity == Activity::finalizing;
  return {.rank = rank,
          .ranks = job_size,
          .host = fmt::format("node{:03}", rank / 32),
          .process = {10000 + rank, "running"},
          .activity = activity,
          .blocked_seconds = blocked ? 100.0 : 0.0,
          .seconds = 100,
          .waits_for_any = true};
}

inline connmgr::Pending message(connmgr::Pending::Role role, int peer, int tag) {
  return {.role = role,
          .peer = peer,
          .source = peer,
          .tag = tag,
          .envelope_name = fmt::format("tag {}", tag)};
}

// A negative `peer` is a wildcard.
inline connmgr::RankState receiver(int rank, int peer, int tag = 7) {
  connmgr::RankState state = rank_that_is(connmgr::Activity::waiting, rank);
  state.waits_for_any = peer < 0;
  if (peer >= 0) state.waits_for = {peer};
  state.pending = {message(connmgr::Pending::Role::receive, peer, tag)};
  return state;
}

template <typename Peer>
connmgr::States all_receive_from(Peer peer_of) {
  connmgr::States states;
  for (int rank = 0; rank < job_size; ++rank) states[rank] = receiver(rank, peer_of(rank));
  return states;
}

inline connmgr::States ring() {
  return all_receive_from([](int rank) { return (rank + 1) % job_size; });
}

}  // namespace candor
