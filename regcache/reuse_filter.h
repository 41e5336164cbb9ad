// Decides when a buffer has been used often enough to be worth watching.
//
// Starting to watch a mapping costs a search for its bounds, and unmapping it then wakes a thread.
// A program that maps, sends and unmaps gets the same address each time, so a repeated address is
// only a hint: each time that the hint proves wrong, more repeats are needed.
#pragma once

#include <algorithm>
#include <array>

#include "regcache/range.h"

namespace candor::regcache {

class ReuseFilter {
 public:
  bool admits(Range pages) {
    Slot& slot = slot_for(pages);
    if (slot.uses++ < slot.patience) return false;
    slot.uses = 0;
    return true;
  }

  // The buffer's pages went, or could not be watched, after this many hits.
  void review(Range pages, size_t hits) {
    Slot& slot = slot_for(pages);
    const bool paid = hits >= hits_that_pay || hits * pages.size() >= bytes_that_pay;
    const int patience = paid ? 1 : std::min(4 * slot.patience, most_patience);
    slot = {.uses = 0, .patience = static_cast<uint8_t>(patience)};
  }

 private:
  static constexpr size_t hits_that_pay = 4;
  static constexpr size_t bytes_that_pay = size_t{256} << 10;  // pinning costs by the page
  static constexpr int most_patience = 64;
  static constexpr int log_slots = 12;

  struct Slot {
    uint8_t uses = 0;
    uint8_t patience = 1;
  };

  // Buffers that collide share a slot, which only moves the time at which they are watched.
  Slot& slot_for(Range pages) {
    constexpr uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    return slots_[(pages.begin + pages.size() / page_size()) * golden_ratio >> (64 - log_slots)];
  }

  std::array<Slot, size_t{1} << log_slots> slots_;
};

}  // namespace candor::regcache
