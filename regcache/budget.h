// How much one rank may register. This is arithmetic on HostLimits, and makes no system call.
#pragma once

#include <memory>
#include <optional>

#include "regcache/limits.h"

namespace candor::regcache {

enum class Limit { memlock, translation_table, region_count, cgroup, map_count, unknown };

// Transfers stop short of pools, and pools stop short of the limit, which leaves room for queues.
enum class Purpose { transfer, pool };

struct Cost {
  size_t pinned_bytes = 0;
  size_t table_bytes = 0;  // the memory that the table entries taken could map
  size_t regions = 0;
};

// The memory that the adapter's whole table can map, if there is a table and its size is known.
std::optional<size_t> table_capacity(const HostLimits& limits);
Cost cost_of(const HostLimits& limits, size_t pinned_bytes);
Cost allowance(const HostLimits& limits, Purpose purpose);

// Whether the error means that a limit was reached, and not that the buffer is unfit.
bool is_shortage(int error_number);
// Which limit made the kernel refuse `wanted_bytes` more.
Limit diagnose(const HostLimits& limits, const ProcessUsage& usage, int error_number,
               size_t wanted_bytes);

// One adapter's account. Sizes are whole pages.
class Budget {
 public:
  // Counts a registration for as long as it lives.
  class Charge {
   public:
    Charge(Budget& budget, size_t bytes, Purpose purpose);
    Charge(const Charge&) = delete;
    Charge& operator=(const Charge&) = delete;
    ~Charge();

   private:
    Budget& budget_;
    Cost cost_;
    Purpose purpose_;
  };

  // Memlock is a limit on the process, so it is shared with `sibling`, if there is one.
  explicit Budget(const HostLimits& limits, const Budget* sibling = nullptr);

  // The limit that registering `bytes` more would pass.
  std::optional<Limit> obstacle(size_t bytes, Purpose purpose) const;

  // The kernel refused `bytes` more although they were within the budget.
  void lower(Limit limit, size_t bytes);
  // Called for each registration. A shortage may pass, so a lowered budget slowly recovers.
  void age();

  size_t piece_size() const;
  // Whether the translation table is so small that it makes pieces smaller.
  bool table_cramps_pieces() const;
  size_t room_for_pools() const { return room_beside_pools(Purpose::pool); }
  size_t pinned_by_process() const { return process_->all; }
  size_t share_of(Limit limit, Purpose purpose) const;  // in regions for region_count, else bytes
  const HostLimits& limits() const { return limits_; }

 private:
  struct Tally {
    size_t all = 0;
    size_t pools = 0;
  };
  struct LoweredLimit {
    Limit limit;
    size_t transfer_bytes;
    unsigned age = 0;
  };

  size_t room_beside_pools(Purpose purpose) const;
  void count(const Cost& cost, Purpose purpose, int sign);

  HostLimits limits_;
  std::shared_ptr<Tally> process_;
  Tally pinned_;
  Tally table_;
  Tally regions_;
  std::optional<LoweredLimit> lowered_;
};

}  // namespace candor::regcache
