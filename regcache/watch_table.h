// Which mappings are watched, and which of their pages may still be in the hands of madvise.
#pragma once

#include <boost/icl/interval_map.hpp>
#include <boost/icl/separate_interval_set.hpp>
#include <chrono>

#include "diag/clock.h"
#include "regcache/memory_watch.h"

namespace candor::regcache {

class WatchTable {
 public:
  // The kernel announces a discard before it drops the pages, and never says when it has finished.
  static constexpr std::chrono::milliseconds discard_grace{100};

  void add(Range mapping) {
    forget(mapping);
    mappings_.add(interval(mapping));
  }
  void forget(Range range) { mappings_.subtract(interval(range)); }

  void apply(const Change& change, Clock::time_point now) {
    using Kind = Change::Kind;
    if (change.kind == Kind::unmapped || change.kind == Kind::missed) forget(change.range);
    if (change.kind == Kind::unmapped) discards_.erase(interval(change.range));
    if (change.kind == Kind::discarded || change.kind == Kind::missed) {
      discards_.set({interval(change.range), now + discard_grace});
    }
  }

  std::optional<Range> mapping_at(uintptr_t address) const {
    const auto found = mappings_.find(Interval(address, address + 1));
    if (found == mappings_.end()) return std::nullopt;
    return Range{found->lower(), found->upper()};
  }

  bool covers(Range pages) const { return boost::icl::contains(mappings_, interval(pages)); }

  bool recently_discarded(Range pages, Clock::time_point now) const {
    const auto [first, last] = discards_.equal_range(interval(pages));
    return std::any_of(first, last, [&](const auto& discard) { return now < discard.second; });
  }

 private:
  using Interval = boost::icl::right_open_interval<uintptr_t>;

  static Interval interval(Range range) { return {range.begin, range.end}; }

  boost::icl::separate_interval_set<uintptr_t, std::less, Interval> mappings_;
  boost::icl::interval_map<uintptr_t, Clock::time_point, boost::icl::partial_enricher, std::less,
                           boost::icl::inplace_max, boost::icl::inter_section, Interval>
      discards_;
};

}  // namespace candor::regcache
