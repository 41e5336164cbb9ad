// Owns one adapter's regions, and keeps them within the budget by evicting the idle ones.
#pragma once

#include "regcache/advice.h"
#include "regcache/key_history.h"

namespace candor::regcache {

class Registry {
 public:
  Registry(Registrar& registrar, const HostLimits& limits, Warnings& warnings, const Log& log,
           Registry* sibling);
  Registry(const Registry&) = delete;
  Registry& operator=(const Registry&) = delete;
  ~Registry();

  // The new region has one lease, and is not cached.
  Result<Region*> pin(Range range, Access access, Purpose purpose);
  void hold(Region& region);
  void release(Region& region);

  void keep(Region& region);
  // A retired region takes no new lease, and ends as soon as it has none.
  void retire(Region& region, const char* reason);
  bool shed();

  Failure explain(Failure failure) const;
  std::string account_for(uint64_t key, Range wanted, Access access) const;

  const RegionIndex& index() const { return index_; }
  std::list<Region>& leased() { return leased_; }
  const Budget& budget() const { return budget_; }

 private:
  Result<> make_room(Range range, Purpose purpose);
  bool evict_for(Limit limit);
  bool evict_oldest();
  Limit find_limit(int error_number, size_t wanted_bytes) const;

  Registrar& registrar_;
  Budget budget_;
  Adviser adviser_;
  std::shared_ptr<std::vector<Registry*>> family_;  // all that share the memlock limit
  std::list<Region> idle_;                          // least recently used first
  std::list<Region> leased_;
  RegionIndex index_;
  KeyHistory history_;
};

}  // namespace candor::regcache
