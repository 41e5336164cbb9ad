// A large buffer is registered piece by piece, so that the first piece moves while the next is
// being pinned, and so that any size fits any budget.
#pragma once

#include "netmod/engine/peer.h"

namespace candor::engine {

struct PinnedPiece {
  uint64_t end;  // an offset into the buffer
  regcache::Lease lease;
};

// The piece of `buffer` that starts at offset `from`. Pieces end at multiples of their size in the
// address space, so they share no pages, and another slice of the same array finds them cached.
inline Result<PinnedPiece> pin_piece(regcache::Cache& cache, link::Bytes buffer, uint64_t from,
                                     regcache::Access access, const Operation& operation,
                                     EngineOwner& owner) {
  constexpr size_t smallest_piece = size_t{64} << 10;
  const size_t piece = std::max(cache.piece_size(), smallest_piece);
  const std::byte* start = buffer.data() + from;
  size_t size = buffer.size() - from;
  if (buffer.size() > piece)
    size = std::min(size, piece - reinterpret_cast<uintptr_t>(start) % piece);
  owner.registering = operation;
  auto lease = cache.acquire(start, size, access);
  owner.registering.reset();
  CANDOR_TRY(lease);
  return PinnedPiece{from + size, std::move(*lease)};
}

}  // namespace candor::engine
