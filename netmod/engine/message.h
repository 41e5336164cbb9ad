// A message that has been heard of, but not yet handed to a receive in full.
#pragma once

#include <deque>

#include "netmod/engine/peer.h"
#include "netmod/engine/pieces.h"

namespace candor::engine {

// The receiver's side of the RDMA reads for one message. Offsets count from its start.
struct Reading {
  std::deque<Offer> offers;        // what is left of them, from `requested` on
  std::deque<PinnedPiece> pieces;  // of the receive buffer
  std::deque<uint64_t> read_ends;
  uint64_t requested = 0;
  uint32_t restarts = 0;
  uint32_t fruitless_restarts = 0;
  bool interrupted = false;  // reads were lost with their connection
  bool waits_for_budget = false;
  bool unmapped = false;
};

struct Message : candor_operation, Unexpected {
  enum class Payload : uint8_t { at_sender, arriving, here };

  Message() {}  // NOLINT(modernize-use-equals-default): that would zero `small_copy` each time

  // Where arriving bytes go.
  link::Blocks landing() const { return copy.data() != nullptr ? link::Blocks(copy) : space; }
  candor_status status() const { return {envelope, marks, size, error}; }

  Operation operation() const {
    return {claimed ? CANDOR_RECEIVE : CANDOR_UNMATCHED, peer->rank, size,
            active ? std::nullopt : std::optional(envelope)};
  }

  uint64_t id;
  Peer* peer;
  uint64_t size;
  uint8_t marks = 0;
  Payload payload;
  bool active = false;
  bool announced = false;
  bool claimed = false;          // by a receive, which gave `space`
  bool offered = false;          // the sender offers pieces without being asked
  bool streaming = false;        // the rest comes as Data
  std::optional<uint64_t> send;  // the sender's id for it, while it waits to hear from us
  const candor_error* error = nullptr;

  link::BlockList blocks;
  link::Blocks space;         // the part of the receive buffer that it fills
  std::span<std::byte> copy;  // ours, if it came before its receive
  uint64_t done = 0;
  std::unique_ptr<Reading> reading;
  link::Storage large_copy;
  std::array<std::byte, 64> small_copy;
};

}  // namespace candor::engine
