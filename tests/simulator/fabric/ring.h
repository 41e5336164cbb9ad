// A bounded queue in shared memory, with one producer and one consumer at a time.
#pragma once

#include <atomic>
#include <bit>

#include "tests/simulator/fabric/heap.h"

namespace simulator {

template <typename T>
class Ring {
 public:
  explicit Ring(size_t depth)
      : depth_(depth), mask_(std::bit_ceil(depth) - 1), items_(share_array<T>(mask_ + 1)) {}

  // For the producer: where to write the next item, or null if the ring is full.
  T* vacancy() {
    if (pushed_ - popped_when_last_seen_ >= depth_) popped_when_last_seen_ = popped_;
    return pushed_ - popped_when_last_seen_ < depth_ ? &at(pushed_) : nullptr;
  }
  void push() { pushed_.store(pushed_ + 1, std::memory_order_release); }

  // For the consumer: the oldest item, or null.
  T* front() { return popped_ == pushed_ ? nullptr : &at(popped_); }
  void pop() { popped_.store(popped_ + 1, std::memory_order_release); }

  size_t size() const { return pushed_ - popped_; }

  // For one who keeps out both. The items that stay keep their order.
  template <typename Condition>
  void erase_if(Condition condition) {
    uint64_t first_kept = pushed_;
    for (uint64_t position = pushed_; position-- != popped_;) {
      if (!condition(at(position))) at(--first_kept) = at(position);
    }
    popped_ = first_kept;
  }

 private:
  T& at(uint64_t position) { return items_.get()[position & mask_]; }

  size_t depth_;
  size_t mask_;
  Shared<T> items_;
  alignas(64) std::atomic<uint64_t> pushed_ = 0;
  uint64_t popped_when_last_seen_ = 0;
  alignas(64) std::atomic<uint64_t> popped_ = 0;
};

}  // namespace simulator
