#include "regcache/key_history.h"

#include <fmt/format.h>

#include "diag/clock.h"
#include "diag/flight_recorder.h"

namespace candor::regcache {

void KeyHistory::note_release(const Region& region) {
  const uint64_t key = region.pinned->remote_key;
  flight::note("deregistered {:#x}+{}, key {:#x}", region.range.begin, region.range.size(), key);
  releases_.push_front({key, region.range, region.fate, Clock::now()});
}

std::string KeyHistory::account_for(uint64_t key, Range wanted, Access access,
                                    const Region* live) const {
  if (live != nullptr) {
    const std::string facts =
        fmt::format("key {:#x} is live, for {:#x}+{}", key, live->range.begin, live->range.size());
    const char* verb = access == Access::remote_write ? "write" : "read";
    if (!allows(live->access, access))
      return fmt::format("{}, but lacks remote {} access", facts, verb);
    if (!live->range.contains(wanted))
      return fmt::format("{}, which is too short for this {}", facts, verb);
    return fmt::format("{} with remote {} access, so the adapter had no reason to refuse it", facts,
                       verb);
  }
  const auto release = std::ranges::find(releases_, key, &Release::key);
  if (release == releases_.end()) {
    return fmt::format("key {:#x} is neither live nor among the last {} that were released", key,
                       releases_.capacity());
  }
  const std::chrono::duration<double> age = Clock::now() - release->time;
  return fmt::format("key {:#x}, for {:#x}+{}, was released {:.3f} s ago because {}", key,
                     release->range.begin, release->range.size(), age.count(), release->reason);
}

}  // namespace candor::regcache
