// What this process's transport has done so far. The core lock guards the counts.
#pragma once

#include <cstdint>

// clang-format off
#define CANDOR_COUNTERS(X)                                                                    \
  X(messages_sent, "Messages sent to other hosts, one-sided operations included")             \
  X(bytes_sent, "The payloads of those messages")                                             \
  X(messages_received, "Messages that arrived from other hosts")                              \
  X(bytes_received, "The payloads of those messages")                                         \
  X(messages_unexpected, "Messages that arrived before their receives")                       \
  X(bytes_read, "Payload fetched by RDMA read")                                               \
  X(bytes_written, "Payload put by RDMA write")                                               \
  X(frames_posted, "Frames handed to an adapter")                                             \
  X(bytes_replayed, "Bytes sent again on a new connection")                                   \
  X(rdma_connections, "Connections made over RDMA")                                           \
  X(tcp_connections, "Connections made over TCP")                                             \
  X(connections_broken, "Connections that failed while in use")                               \
  X(connections_evicted, "Idle connections that were closed to stay within the cap")          \
  X(registrations, "Buffers registered with an adapter")                                      \
  X(cache_hits, "Transfers that found their buffer registered already")                       \
  X(cache_evictions, "Idle registrations that were dropped to make room")
// clang-format on

namespace candor {

struct Counters {
#define CANDOR_DECLARE(name, meaning) uint64_t name = 0;
  CANDOR_COUNTERS(CANDOR_DECLARE)
#undef CANDOR_DECLARE
};

inline constinit Counters counters;

}  // namespace candor
