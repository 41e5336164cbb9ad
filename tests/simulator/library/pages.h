// Pins pages, and tells whether an address still leads to the pages that were pinned.
#pragma once

#include <span>
#include <vector>

#include "diag/descriptor.h"
#include "tests/simulator/fabric/heap.h"

namespace simulator {

// By page number.
struct Pages {
  Pages(uintptr_t address, size_t length);

  uint64_t first;
  uint64_t count;
};

// io_uring's registered buffers are the one way to pin pages as an adapter's driver does, without
// one. A pinned page neither moves nor is reused, so its frame number identifies it.
class PinTable {
 public:
  PinTable();

  // The slot, or -1 if the kernel will not pin these pages.
  int pin(void* address, size_t length);
  void unpin(int slot);

 private:
  bool set(int slot, void* address, size_t length);

  candor::Descriptor ring_;
  std::vector<int> free_slots_;
};

// Counts against the process's limit on locked memory, and throws as the kernel would refuse.
class LockedPages {
 public:
  explicit LockedPages(uint64_t count);
  LockedPages(const LockedPages&) = delete;
  ~LockedPages();

  // mlx4 and mlx5 pin a queue's entries, rounded up to a power of two.
  static LockedPages for_queue(size_t entries, size_t entry_bytes);

 private:
  uint64_t count_;
};

// Throws as the kernel refuses: for memlock, and for memory that is absent or read-only.
class PinnedPages {
 public:
  PinnedPages(PinTable& table, void* address, size_t length, bool writable);
  PinnedPages(const PinnedPages&) = delete;
  ~PinnedPages();

  // One for each page, or null if they cannot be known.
  const uint64_t* frames() const { return frames_.get(); }

 private:
  PinTable& table_;
  LockedPages locked_;
  int slot_ = -1;
  Shared<uint64_t> frames_;
};

bool frames_differ(pid_t process, Pages pages, const uint64_t* frames);

}  // namespace simulator
