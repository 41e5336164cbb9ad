#include "regcache/cache.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include <cerrno>

#include "diag/counters.h"

namespace candor::regcache {
namespace {

struct Extent {
  Range pages;
  Access access;

  bool operator==(const Extent&) const = default;
};

// What to register in place of `wanted`, so that it can replace the regions that it overlaps.
// Growing to at most twice the request keeps the work for a sliding window linear.
Extent merge(const RegionIndex& index, Extent wanted, size_t piece_size) {
  const size_t most = std::min(2 * wanted.pages.size(), piece_size);
  Extent merged = wanted;
  index.for_each_overlapping(wanted.pages, [&](const Region& region) {
    // Unrelated buffers often share the page in which one ends and the next begins.
    const bool only_touches = region.range.intersection(wanted.pages).size() <= page_size();
    const Range hull = merged.pages.hull(region.range);
    if (allows(region.access, wanted.access) && !only_touches && hull.size() <= most) {
      merged.pages = hull;
    }
  });
  // A buffer that is both sent and received keeps one region, but rights spread no further.
  index.for_each_overlapping(wanted.pages, [&](const Region& region) {
    if (region.range == merged.pages) merged.access = merged.access | region.access;
  });
  return merged;
}

bool is_mapped(Range pages) {
  return ::msync(pages.address(), pages.size(), MS_ASYNC) == 0 || errno != ENOMEM;
}

}  // namespace

Lease::~Lease() {
  if (region_ != nullptr) cache_->registry_.release(*region_);
}

bool Lease::buffer_vanished() {
  if (region_ == nullptr) return false;
  cache_->catch_up();
  const auto is_ours = [this](Range lost) { return lost.overlaps(pages_); };
  return std::ranges::any_of(region_->lost, is_ours) || (!region_->watched && !is_mapped(pages_));
}

Cache::Cache(Registrar& registrar, const HostLimits& limits, MemoryWatch* watch, Warnings& warnings,
             const Log& log, Cache* sibling)
    : registry_(registrar, limits, warnings, log, sibling ? &sibling->registry_ : nullptr),
      watch_(watch) {}

Result<Lease> Cache::acquire(const void* address, size_t length, Access access) {
  const Range bytes = Range::of(address, length);
  const Range pages = bytes.whole_pages();
  catch_up();
  if (watch_ == nullptr || !RegionIndex::accepts(access) || bytes.empty() || pages.empty()) {
    return pin_uncached(bytes, access, Purpose::transfer);
  }
  Region* region = registry_.index().find(pages, access);
  if (region != nullptr) {
    const bool intact = watch_->verify(pages);
    if (catch_up()) region = registry_.index().find(pages, access);
    if (region != nullptr && intact) {
      ++region->hits;
      ++counters.cache_hits;
      registry_.hold(*region);
      return Lease(*this, *region, pages);
    }
  }
  // A region that is still there could not be verified just now, and may be good next time.
  if (region == nullptr && start_watching(pages)) return pin_cached(pages, access);
  return pin_uncached(bytes, access, Purpose::transfer);
}

Result<Lease> Cache::pin_buffers(void* address, size_t length, Access access) {
  catch_up();
  return pin_uncached(Range::of(address, length), access, Purpose::pool);
}

bool Cache::start_watching(Range pages) {
  const bool covered = watch_->covers(pages);
  if (!covered && !reuse_.admits(pages)) return false;
  // A change that is consumed after watch() has answered would never reach the new region.
  constexpr int attempts = 3;
  for (int attempt = 0; attempt < attempts && watch_->watch(pages); ++attempt) {
    if (!catch_up()) return true;
  }
  if (!covered) reuse_.review(pages, 0);
  return false;
}

Result<Lease> Cache::pin_uncached(Range bytes, Access access, Purpose purpose) {
  if (bytes.empty() || bytes.whole_pages().empty()) {
    return call_failed(Code::registration_failed, EINVAL,
                       fmt::format("registering({:#x}+{})", bytes.begin, bytes.size()));
  }
  auto region = registry_.pin(bytes, access, purpose);
  CANDOR_TRY(region);
  return Lease(*this, **region, bytes.whole_pages());
}

// Changes that arrive during the pinning stay in the journal, and reach the region afterwards.
Result<Lease> Cache::pin_cached(Range pages, Access access) {
  const Extent wanted{pages, access};
  const Extent merged = merge(registry_.index(), wanted, piece_size());
  auto region = replace_regions(merged.pages, merged.access);
  // The neighbour's pages may have gone, or become read-only.
  if (!region && merged != wanted) region = replace_regions(pages, access);
  CANDOR_TRY(region);
  (*region)->watched = true;
  (*region)->first_request = pages;
  registry_.keep(**region);
  return Lease(*this, **region, pages);
}

// The old regions go first, because the kernel counts a page once for each region that has it.
Result<Region*> Cache::replace_regions(Range pages, Access access) {
  registry_.index().for_each_overlapping(pages, [&](Region& region) {
    if (pages.contains(region.range) && allows(access, region.access)) {
      registry_.retire(region, "a larger region replaced it");
    }
  });
  return registry_.pin(pages, access, Purpose::transfer);
}

bool Cache::catch_up() {
  if (watch_ == nullptr) return false;
  const uint64_t start = cursor_;
  while (const auto change = watch_->next_change(cursor_)) apply(*change);
  return cursor_ != start;
}

void Cache::apply(const Change& change) {
  const bool pages_went =
      change.kind == Change::Kind::unmapped || change.kind == Change::Kind::discarded;
  registry_.index().for_each_overlapping(change.range, [&](Region& region) {
    if (pages_went) reuse_.review(region.first_request, region.hits);
    registry_.retire(region, "its memory was unmapped or moved");
  });
  // An event that is late can concern an earlier mapping, unless the region was watched.
  for (Region& region : registry_.leased()) {
    if (!region.watched || !region.range.overlaps(change.range)) continue;
    if (!pages_went) {
      region.watched = false;
    } else if (std::ranges::find(region.lost, change.range) == region.lost.end()) {
      region.lost.push_back(change.range);
    }
  }
}

}  // namespace candor::regcache
