// A registered range of memory, and the index that finds one by address.
#pragma once

#include <array>
#include <list>
#include <map>
#include <vector>

#include "regcache/budget.h"
#include "regcache/range.h"
#include "regcache/registrar.h"

namespace candor::regcache {

struct Region {
  Region(Range range, Access access, std::unique_ptr<Pinned> pinned, Budget& budget,
         Purpose purpose)
      : range(range),
        access(access),
        charge(budget, range.whole_pages().size(), purpose),
        pinned(std::move(pinned)) {}

  const Range range;
  const Access access;
  const Budget::Charge charge;
  const std::unique_ptr<Pinned> pinned;
  std::list<Region>::iterator position;

  size_t leases = 0;
  bool cached = false;  // in the index; otherwise it ends with its last lease
  const char* fate = "its transfer ended, and it was not cached";
  size_t hits = 0;
  Range first_request;

  bool watched = false;     // `lost` is complete
  std::vector<Range> lost;  // unmapped or discarded during its leases
};

// Regions may overlap, but none contains another with the same rights. So those with the same
// rights are in the same order by either end, and a plain ordered map answers interval queries.
class RegionIndex {
 public:
  // Remote writes are never cached.
  static constexpr bool accepts(Access access) { return allows(all_rights, access); }

  void insert(Region& region) { layer(region).emplace(region.range.end, &region); }
  void erase(const Region& region) { layer(region).erase(region.range.end); }

  Region* find(Range pages, Access access) const {
    for (unsigned rights = 0; rights < layers_.size(); ++rights) {
      if (!allows(static_cast<Access>(rights), access)) continue;
      const auto entry = layers_[rights].lower_bound(pages.end);
      if (entry != layers_[rights].end() && entry->second->range.contains(pages)) {
        return entry->second;
      }
    }
    return nullptr;
  }

  // `visit` may erase the region that it is given.
  template <typename Visit>
  void for_each_overlapping(Range range, Visit visit) const {
    for (const Layer& layer : layers_) {
      auto entry = layer.upper_bound(range.begin);
      while (entry != layer.end() && entry->second->range.overlaps(range)) {
        visit(*(entry++)->second);
      }
    }
  }

 private:
  using Layer = std::map<uintptr_t, Region*>;  // by end address
  static constexpr Access all_rights = Access::local_write | Access::remote_read;

  Layer& layer(const Region& region) { return layers_[static_cast<unsigned>(region.access)]; }

  std::array<Layer, static_cast<unsigned>(all_rights) + 1> layers_;
};

}  // namespace candor::regcache
