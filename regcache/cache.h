// The registration cache of one adapter.
//
// The caller serialises all calls on a Cache, its siblings and their Leases with one lock.
// The lock order is: that lock, the watch's table of mappings, the journal of changes. A thread
// that frees memory may wait for the journal's lock alone, which is never held across an
// allocation.
#pragma once

#include <utility>

#include "regcache/memory_watch.h"
#include "regcache/registry.h"
#include "regcache/reuse_filter.h"

namespace candor::regcache {

class Cache;

// Keeps a buffer registered, whatever happens to its mapping. It must not outlive its Cache.
class Lease {
 public:
  Lease() = default;
  Lease(Lease&& other) noexcept { swap(other); }
  Lease& operator=(Lease other) noexcept {
    swap(other);
    return *this;
  }
  ~Lease();

  explicit operator bool() const { return region_ != nullptr; }
  uint64_t local_key() const { return region_->pinned->local_key; }
  uint64_t remote_key() const { return region_->pinned->remote_key; }
  uint64_t remote_address(const void* byte) const {
    return reinterpret_cast<uintptr_t>(byte) - region_->pinned->origin;
  }

  // True only if pages of this lease's own bytes were unmapped or discarded since it began.
  // For a buffer that is not watched, this sees only what is unmapped at the time of the call.
  bool buffer_vanished();

 private:
  friend class Cache;

  Lease(Cache& cache, Region& region, Range pages)
      : cache_(&cache), region_(&region), pages_(pages) {}

  void swap(Lease& other) noexcept {
    std::swap(cache_, other.cache_);
    std::swap(region_, other.region_);
    std::swap(pages_, other.pages_);
  }

  Cache* cache_ = nullptr;
  Region* region_ = nullptr;
  Range pages_;
};

class Cache {
 public:
  // Without a `watch`, nothing is cached. For a second adapter, pass any earlier Cache as
  // `sibling`: they then share the memlock limit, and evict each other's idle regions.
  Cache(Registrar& registrar, const HostLimits& limits, MemoryWatch* watch, Warnings& warnings,
        const Log& log, Cache* sibling = nullptr);

  // Evicts idle regions as needed. If is_shortage(failure.error_number), it may succeed once other
  // leases have ended. A key for remote writes covers exactly these bytes and ends with the lease.
  Result<Lease> acquire(const void* address, size_t length, Access access);

  // For long-lived pools, which are charged to the budget but never cached or watched.
  // A shortage is returned as a full report, and no warning is given.
  Result<Lease> pin_buffers(void* address, size_t length,
                            Access access = Access::local_write | Access::remote_read);

  // The most to acquire at once, so that several pieces fit: a power of two, or 0 if nothing fits.
  // It shrinks when pools grow or the kernel refuses a registration.
  size_t piece_size() const { return registry_.budget().piece_size(); }

  // What pin_buffers() can still take, once the transfers in flight have ended.
  size_t bytes_available() const { return registry_.budget().room_for_pools(); }

  // Drops every idle region, the siblings' too, and says whether there were any.
  bool shed() { return registry_.shed(); }

  // Drops regions whose memory was freed, and so returns their pages to the system. acquire() does
  // this too. Says whether the watch had news; without news it costs one atomic load.
  bool catch_up();

  // Names the limit behind another call's shortage, such as ENOMEM from creating a queue pair.
  // Other failures are returned unchanged.
  Failure explain(Failure failure) const { return registry_.explain(std::move(failure)); }

  // What is known of a key with which a peer was refused these bytes.
  std::string account_for(uint64_t key, uintptr_t address, size_t length, Access access) const {
    return registry_.account_for(key, {address, address + length}, access);
  }
  size_t pinned_by_process() const { return registry_.budget().pinned_by_process(); }

 private:
  friend class Lease;

  bool start_watching(Range pages);
  Result<Lease> pin_uncached(Range bytes, Access access, Purpose purpose);
  Result<Lease> pin_cached(Range pages, Access access);
  Result<Region*> replace_regions(Range pages, Access access);
  void apply(const Change& change);

  Registry registry_;
  MemoryWatch* watch_;
  uint64_t cursor_ = 0;
  ReuseFilter reuse_;
};

}  // namespace candor::regcache
