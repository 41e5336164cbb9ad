// All that the engine knows of one other rank. None of it belongs to a connection.
#pragma once

#include <chrono>
#include <unordered_map>

#include "diag/clock.h"
#include "netmod/engine/engine_owner.h"
#include "netmod/engine/matching.h"
#include "netmod/engine/operation.h"
#include "netmod/engine/records.h"
#include "netmod/link/link.h"

namespace candor::engine {

struct Message;
struct Access;

// Some bytes of a put or get.
struct Piece {
  Access* access;
  size_t from;
  size_t size;
  regcache::Lease lease;
  link::FramePool::Borrowed staged;
};

using PeerHook =
    boost::intrusive::list_base_hook<boost::intrusive::tag<struct OfPeer>,
                                     boost::intrusive::link_mode<boost::intrusive::auto_unlink>>;
// The base of Outgoing that lists it with its peer.
struct UnfinishedSend : PeerHook {};

// It is on the packer's list while it has bytes waiting.
struct Peer : link::Stream, Hook {
  Peer(int peer_rank, link::Spares& spares) : Stream(spares), rank(peer_rank) {}

  link::Rdma* rdma() const { return connection != nullptr ? connection->rdma() : nullptr; }

  int rank;
  link::Connection* connection = nullptr;
  link::Thresholds thresholds{
      .copy = size_t{32} << 10, .eager = size_t{32} << 10, .bypass = SIZE_MAX};
  uint32_t epoch = 0;   // of the connection
  bool called = false;  // it has a connection, or one is being made
  bool departed = false;
  bool broken = false;  // for good
  bool one_sided = false;
  const candor_error* error = nullptr;  // once its being broken has been reported
  std::optional<Operation> called_for;
  std::vector<std::byte> kept;  // see Stream::keep()
  boost::intrusive::list<UnfinishedSend, boost::intrusive::base_hook<PeerHook>,
                         boost::intrusive::constant_time_size<false>>
      sends;

  // Packing
  uint64_t burst_epoch = 0;
  unsigned burst_length = 0;
  uint64_t posts = 0;
  Clock::time_point last_post;
  Clock::duration post_cost = std::chrono::microseconds(20);  // the least so far
  uint64_t flushed_at = 0;                                    // the outbox's end at the last flush
  unsigned packed = 0;                                        // messages since then
  uint64_t end_of_pair = 0;     // in the outbox, if the last burst that was packed had two messages
  bool flush_promised = false;  // waiting for some request will flush what is packed

  // Flow control
  uint64_t credit = first_credit;
  uint64_t owed = 0;
  bool starved = false;

  // Announced messages that have not all arrived, by the sender's id.
  std::unordered_map<uint64_t, Message*> announced;

  // Of puts and gets, oldest first.
  std::list<Piece> with_adapter;
  std::list<Piece> awaiting_got;
  uint64_t bytes_accessed = 0;
};

}  // namespace candor::engine
