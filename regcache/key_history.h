// What became of recent keys, for when an adapter refuses one.
#pragma once

#include <boost/circular_buffer.hpp>
#include <chrono>

#include "diag/clock.h"
#include "regcache/region.h"

namespace candor::regcache {

class KeyHistory {
 public:
  // Just before `region` is deregistered.
  void note_release(const Region& region);

  // Says whether `key` allows reading `wanted`. `live` is the region that has it now, if any.
  std::string account_for(uint64_t key, Range wanted, Access access, const Region* live) const;

 private:
  struct Release {
    uint64_t key;
    Range range;
    const char* reason;
    Clock::time_point time;
  };

  boost::circular_buffer<Release> releases_{256};
};

}  // namespace candor::regcache
