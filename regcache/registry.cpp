#include "regcache/registry.h"

#include <fmt/format.h>

#include <cerrno>

#include "diag/counters.h"
#include "diag/flight_recorder.h"

namespace candor::regcache {

Registry::Registry(Registrar& registrar, const HostLimits& limits, Warnings& warnings,
                   const Log& log, Registry* sibling)
    : registrar_(registrar),
      budget_(limits, sibling ? &sibling->budget_ : nullptr),
      adviser_(budget_.limits(), warnings, log),
      family_(sibling ? sibling->family_ : std::make_shared<std::vector<Registry*>>()) {
  family_->push_back(this);
}

Registry::~Registry() { std::erase(*family_, this); }

Result<Region*> Registry::pin(Range range, Access access, Purpose purpose) {
  const size_t bytes = range.whole_pages().size();
  budget_.age();
  while (true) {
    CANDOR_TRY(make_room(range, purpose));
    auto pinned = registrar_.pin(range.address(), range.size(), access);
    if (pinned) {
      Region& region = leased_.emplace_front(range, access, std::move(*pinned), budget_, purpose);
      region.position = leased_.begin();
      region.leases = 1;
      ++counters.registrations;
      flight::note("registered {:#x}+{}, key {:#x}", range.begin, range.size(),
                   region.pinned->remote_key);
      return &region;
    }
    if (!is_shortage(pinned.error().error_number)) return Failed(std::move(pinned.error()));

    const Limit limit = find_limit(pinned.error().error_number, bytes);
    Failure failure = blame(limit, budget_.limits(), std::move(pinned.error()));
    budget_.lower(limit, bytes);
    if (purpose == Purpose::transfer) adviser_.note(limit, bytes, true, [&] { return failure; });
    if (!evict_for(limit)) return Failed(std::move(failure));
    // Evicting in proportion keeps the number of attempts small.
    for (size_t count = idle_.size() / 4; count > 0; --count) evict_oldest();
  }
}

Result<> Registry::make_room(Range range, Purpose purpose) {
  const size_t bytes = range.whole_pages().size();
  std::optional<Limit> limit = budget_.obstacle(bytes, purpose);
  if (!limit && purpose == Purpose::transfer && budget_.table_cramps_pieces()) {
    adviser_.note(Limit::translation_table, bytes, false, [&] {
      const size_t share = budget_.share_of(Limit::translation_table, purpose);
      const std::string step = fmt::format(
          "registering {:#x}+{}, in pieces of at most {} to fit this rank's share of {}",
          range.begin, range.size(), format_bytes(budget_.piece_size()), format_bytes(share));
      return blame(Limit::translation_table, budget_.limits(), Failure{.step = step});
    });
  }
  const auto describe = [&] {
    const size_t share = budget_.share_of(*limit, purpose);
    const std::string step = fmt::format(
        "registering {:#x}+{} would pass this rank's share of {}", range.begin, range.size(),
        *limit == Limit::region_count ? fmt::format("{} regions", share) : format_bytes(share));
    return blame(*limit, budget_.limits(), Failure{.step = step, .error_number = ENOMEM});
  };
  if (limit && purpose == Purpose::transfer) adviser_.note(*limit, bytes, false, describe);
  for (; limit; limit = budget_.obstacle(bytes, purpose)) {
    if (!evict_for(*limit)) return Failed(describe());
  }
  return {};
}

void Registry::hold(Region& region) {
  if (region.leases++ == 0) leased_.splice(leased_.begin(), idle_, region.position);
}

void Registry::release(Region& region) {
  if (--region.leases > 0) return;
  if (region.cached) {
    idle_.splice(idle_.end(), leased_, region.position);
  } else {
    history_.note_release(region);
    leased_.erase(region.position);
  }
}

void Registry::keep(Region& region) {
  index_.insert(region);
  region.cached = true;
}

void Registry::retire(Region& region, const char* reason) {
  index_.erase(region);
  region.cached = false;
  region.fate = reason;
  if (region.leases != 0) return;
  history_.note_release(region);
  idle_.erase(region.position);
}

bool Registry::evict_oldest() {
  if (idle_.empty()) return false;
  ++counters.cache_evictions;
  retire(idle_.front(), "it was idle, and its room was needed");
  return true;
}

// Of the limits on the whole process, the adapter with the most idle regions gives way.
bool Registry::evict_for(Limit limit) {
  if (limit != Limit::memlock && limit != Limit::map_count) return evict_oldest();
  const auto idle_regions = [](const Registry* registry) { return registry->idle_.size(); };
  return std::ranges::max(*family_, {}, idle_regions)->evict_oldest();
}

bool Registry::shed() {
  bool any = false;
  for (Registry* registry : *family_) {
    while (registry->evict_oldest()) any = true;
  }
  return any;
}

Limit Registry::find_limit(int error_number, size_t wanted_bytes) const {
  ProcessUsage usage = gather_usage(budget_.limits().root);
  usage.pinned_bytes = std::max(usage.pinned_bytes, budget_.pinned_by_process());
  return diagnose(budget_.limits(), usage, error_number, wanted_bytes);
}

std::string Registry::account_for(uint64_t key, Range wanted, Access access) const {
  const Region* live = nullptr;
  for (const auto* regions : {&leased_, &idle_}) {
    for (const Region& region : *regions) {
      if (region.pinned->remote_key == key) live = &region;
    }
  }
  return history_.account_for(key, wanted, access, live);
}

Failure Registry::explain(Failure failure) const {
  if (!is_shortage(failure.error_number)) return failure;
  constexpr size_t large_queue_bytes = size_t{1} << 20;
  const Limit limit = find_limit(failure.error_number, large_queue_bytes);
  return limit == Limit::unknown ? blame_queues(std::move(failure))
                                 : blame(limit, budget_.limits(), std::move(failure));
}

}  // namespace candor::regcache
