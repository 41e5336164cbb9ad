// Registered buffers of one frame each. The pool starts small and grows under load.
#pragma once

#include <deque>
#include <vector>

#include "regcache/cache.h"

namespace candor::link {

// Payloads that add up to 16 KiB fit with their heads, and leave no tail for a frame of its own.
constexpr size_t frame_size = size_t{17} << 10;

struct FrameBuffer {
  std::byte* bytes;
  uint64_t key;
};

// Anonymous memory that stays registered.
class PinnedBlock {
 public:
  static Result<PinnedBlock> create(regcache::Cache& cache, size_t size, regcache::Access access);

  std::byte* bytes() const { return mapping_.get(); }
  const regcache::Lease& lease() const { return lease_; }

 private:
  struct Unmap {
    size_t size;
    void operator()(std::byte* bytes) const;
  };

  std::unique_ptr<std::byte, Unmap> mapping_{nullptr, Unmap{0}};
  regcache::Lease lease_;
};

class FramePool {
 public:
  struct GiveBack {
    FramePool* pool;
    void operator()(FrameBuffer* buffer) const { pool->give_back(*buffer); }
  };
  using Borrowed = std::unique_ptr<FrameBuffer, GiveBack>;

  FramePool(regcache::Cache& cache, regcache::Access access) : cache_(cache), access_(access) {}

  Result<> add(size_t frames);
  // Doubles the pool, unless that would pass `most` or take the room that large messages need.
  bool grow(size_t most);

  size_t size() const { return buffers_.size(); }
  size_t available() const { return free_.size(); }

  FrameBuffer& take() {
    FrameBuffer* buffer = free_.back();
    free_.pop_back();
    return *buffer;
  }
  // Null if none is free and the pool cannot grow.
  Borrowed borrow() {
    return {available() != 0 || grow(most_borrowed) ? &take() : nullptr, {this}};
  }
  void give_back(FrameBuffer& buffer) { free_.push_back(&buffer); }

 private:
  static constexpr size_t most_borrowed = 1024;

  regcache::Cache& cache_;
  regcache::Access access_;
  std::vector<PinnedBlock> blocks_;
  std::deque<FrameBuffer> buffers_;
  std::vector<FrameBuffer*> free_;
  bool refused_ = false;
};

// What an adapter keeps registered for all of its connections.
struct Buffers {
  // Write access makes the kernel pin the very pages that later stores reach.
  explicit Buffers(regcache::Cache& cache)
      : sends(cache, regcache::Access::local_write),
        receives(cache, regcache::Access::local_write) {}

  // As many frames as the budget allows, of a few.
  Result<> fill(regcache::Cache& cache, size_t most_receives);

  static constexpr size_t proof_size = 4096;
  PinnedBlock proof;  // peers read its first half, into the second half of their own
  FramePool sends;
  FramePool receives;
};

}  // namespace candor::link
