#include "regcache/budget.h"

#include <algorithm>
#include <bit>
#include <cerrno>

namespace candor::regcache {
namespace {

constexpr size_t largest_piece = size_t{4} << 20;
constexpr size_t pieces_that_fit = 4;
// However often the kernel refuses, this much is still tried, or the budget could never recover.
constexpr size_t least_lesson_bytes = size_t{256} << 10;
constexpr unsigned lesson_lifetime = 4096;

size_t minus(size_t from, size_t amount) { return from - std::min(from, amount); }

// Transfers leave one part in `parts` free, and pools half of that.
size_t less_reserve(size_t total, size_t parts, Purpose purpose) {
  return total - total / (purpose == Purpose::pool ? 2 * parts : parts);
}

std::optional<size_t> table_segments(const HostLimits& limits) {
  const TableParameters& table = limits.table;
  if (table.driver == TableDriver::mthca && table.num_mtt > 0) {
    return minus(table.num_mtt, table.fmr_reserved_mtts);
  }
  if (table.driver != TableDriver::mlx4) return std::nullopt;
  if (table.log_num_mtt) {
    // 0 stands for a default that is compiled in, and cannot be seen.
    return *table.log_num_mtt == 0 ? std::nullopt : std::optional(size_t{1} << *table.log_num_mtt);
  }
  if (limits.memory_bytes == 0) return std::nullopt;
  // As mlx4_make_profile does: twice the host's memory, within fixed bounds.
  const size_t entries = std::min(2 * limits.memory_bytes / limits.page_bytes, size_t{1} << 31);
  return std::bit_ceil(std::max(entries >> table.log_mtts_per_seg, size_t{1} << 20));
}

}  // namespace

std::optional<size_t> table_capacity(const HostLimits& limits) {
  const auto segments = table_segments(limits);
  if (!segments) return std::nullopt;
  return (*segments << limits.table.log_mtts_per_seg) * limits.page_bytes;
}

// Both drivers take whole segments from a buddy allocator.
Cost cost_of(const HostLimits& limits, size_t pinned_bytes) {
  if (limits.table.driver == TableDriver::none) return {pinned_bytes, 0, 1};
  const size_t segment_bytes = limits.page_bytes << limits.table.log_mtts_per_seg;
  return {pinned_bytes, std::bit_ceil(std::clamp(pinned_bytes, segment_bytes, unlimited / 2)), 1};
}

Cost allowance(const HostLimits& limits, Purpose purpose) {
  const auto share = [&](size_t total) {
    return less_reserve(total, 8, purpose) / limits.ranks_on_host;
  };
  return {.pinned_bytes = less_reserve(limits.memlock_bytes, 4, purpose),
          .table_bytes = share(table_capacity(limits).value_or(unlimited)),
          .regions = share(limits.max_regions)};
}

// EPERM is for a memlock limit of 0, EAGAIN for the rdma cgroup, and EDQUOT for SCIF's own quota.
bool is_shortage(int error_number) {
  return error_number == ENOMEM || error_number == EPERM || error_number == EAGAIN ||
         error_number == EDQUOT;
}

Limit diagnose(const HostLimits& limits, const ProcessUsage& usage, int error_number,
               size_t wanted_bytes) {
  if (error_number == EAGAIN) return Limit::cgroup;
  if (wanted_bytes > minus(limits.memlock_bytes, usage.pinned_bytes)) return Limit::memlock;
  if (error_number != ENOMEM) return Limit::unknown;
  // Under ibv_fork_init, a registration splits a mapping in three.
  if (usage.mappings + 2 > usage.max_mappings) return Limit::map_count;
  return limits.table.driver == TableDriver::none ? Limit::unknown : Limit::translation_table;
}

Budget::Charge::Charge(Budget& budget, size_t bytes, Purpose purpose)
    : budget_(budget), cost_(cost_of(budget.limits_, bytes)), purpose_(purpose) {
  budget_.count(cost_, purpose_, +1);
}

Budget::Charge::~Charge() { budget_.count(cost_, purpose_, -1); }

Budget::Budget(const HostLimits& limits, const Budget* sibling)
    : limits_(limits), process_(sibling ? sibling->process_ : std::make_shared<Tally>()) {}

void Budget::count(const Cost& cost, Purpose purpose, int sign) {
  const auto add = [&](Tally& tally, size_t amount) {
    tally.all += sign * amount;
    if (purpose == Purpose::pool) tally.pools += sign * amount;
  };
  add(*process_, cost.pinned_bytes);
  add(pinned_, cost.pinned_bytes);
  add(table_, cost.table_bytes);
  add(regions_, cost.regions);
}

std::optional<Limit> Budget::obstacle(size_t bytes, Purpose purpose) const {
  const Cost cost = cost_of(limits_, bytes);
  const Cost most = allowance(limits_, purpose);
  if (cost.pinned_bytes > minus(most.pinned_bytes, process_->all)) return Limit::memlock;
  if (cost.table_bytes > minus(most.table_bytes, table_.all)) return Limit::translation_table;
  if (cost.regions > minus(most.regions, regions_.all)) return Limit::region_count;
  if (lowered_ && purpose == Purpose::transfer &&
      bytes > minus(lowered_->transfer_bytes, pinned_.all - pinned_.pools)) {
    return lowered_->limit;
  }
  return std::nullopt;
}

void Budget::lower(Limit limit, size_t bytes) {
  const size_t refused = pinned_.all - pinned_.pools + bytes;
  size_t most = std::max(less_reserve(refused, 4, Purpose::transfer), least_lesson_bytes);
  if (lowered_) most = std::min(most, lowered_->transfer_bytes);
  lowered_ = LoweredLimit{limit, most};
}

void Budget::age() {
  if (!lowered_ || ++lowered_->age < lesson_lifetime) return;
  lowered_ = LoweredLimit{lowered_->limit, 2 * std::min(lowered_->transfer_bytes, unlimited / 2)};
}

size_t Budget::room_beside_pools(Purpose purpose) const {
  const Cost most = allowance(limits_, purpose);
  const size_t table_room = minus(most.table_bytes, table_.pools);
  if (regions_.pools >= most.regions || cost_of(limits_, 1).table_bytes > table_room) return 0;
  const size_t room =
      std::min(minus(most.pinned_bytes, process_->pools), std::bit_floor(table_room));
  return room - room % limits_.page_bytes;
}

size_t Budget::piece_size() const {
  size_t room = room_beside_pools(Purpose::transfer);
  if (room == 0) return 0;
  if (lowered_) room = std::min(room, lowered_->transfer_bytes);
  return std::bit_floor(std::clamp(room / pieces_that_fit, limits_.page_bytes, largest_piece));
}

bool Budget::table_cramps_pieces() const {
  return allowance(limits_, Purpose::transfer).table_bytes < pieces_that_fit * largest_piece;
}

size_t Budget::share_of(Limit limit, Purpose purpose) const {
  const Cost most = allowance(limits_, purpose);
  if (limit == Limit::region_count) return most.regions;
  const size_t bytes = limit == Limit::memlock ? most.pinned_bytes : most.table_bytes;
  const bool learned = lowered_ && lowered_->limit == limit && purpose == Purpose::transfer;
  return learned ? std::min(bytes, lowered_->transfer_bytes + pinned_.pools) : bytes;
}

}  // namespace candor::regcache
