#include "regcache/advice.h"

#include <fmt/format.h>

#include <bit>

namespace candor::regcache {
namespace {

constexpr size_t default_memlock_bytes = size_t{8} << 20;
// Linux's default limit is no fault. It earns a warning only once it has slowed this much traffic.
constexpr size_t tolerated_bytes = size_t{4} << 30;
constexpr const char* see_other_users =
    "(administrator) see what holds the adapter's memory with 'rdma resource show mr', and check "
    "'dmesg'";

struct Advice {
  Code code;
  std::string summary;
  std::string cause;
  std::string fix;
};

int log2_ceil(size_t value) { return std::countr_zero(std::bit_ceil(value)); }

bool table_is_small(const HostLimits& limits) {
  return table_capacity(limits).value_or(unlimited) < limits.memory_bytes;
}

Advice memlock_advice(const HostLimits& limits) {
  const std::string size = format_bytes(limits.memlock_bytes);
  const auto advise = [&](const char* origin, const char* fix) {
    return Advice{Code::memlock_low, fmt::format("only {} of memory can be locked for RDMA", size),
                  fmt::format("the hard memlock limit (ulimit -Hl) is {}, {}", size,
                              fmt::format(fmt::runtime(origin), limits.memlock_origin.process)),
                  fix};
  };
  using Kind = MemlockOrigin::Kind;
  switch (limits.memlock_origin.kind) {
    case Kind::slurm_daemon:
      return advise(
          "inherited from slurmd",
          "(administrator) set \"LimitMEMLOCK=infinity\" in slurmd.service and restart it");
    case Kind::slurm_submission:
      return advise("lower than slurmd's own, so it comes from the submitting shell or job script",
                    "(user) pass --propagate=NONE to srun; (administrator) set "
                    "\"PropagateResourceLimitsExcept=MEMLOCK\" in slurm.conf");
    case Kind::ssh:
      return advise("set when sshd logged the user in",
                    "(administrator) add \"* - memlock unlimited\" to /etc/security/limits.conf, "
                    "with \"UsePAM yes\" in sshd_config");
    case Kind::container:
      return advise("set by the container", "(user) start it with \"--ulimit memlock=-1:-1\"");
    case Kind::lowered:
      return advise("lowered by something that {} started",
                    "(user) remove the \"ulimit -l\" from the job's scripts; (administrator) check "
                    "memlock in /etc/security/limits.conf and LimitMEMLOCK in the service");
    case Kind::inherited:
    case Kind::unknown: break;
  }
  return advise(limits.memlock_origin.process.empty() ? "of unknown origin" : "inherited from {}",
                "(administrator) add \"* - memlock unlimited\" to /etc/security/limits.conf, or "
                "\"LimitMEMLOCK=infinity\" to the service that starts the job");
}

// Room for twice the host's memory, as current drivers choose, since regions are rounded up.
std::string table_fix(const HostLimits& limits) {
  const TableParameters& table = limits.table;
  const size_t wanted = 2 * std::max(limits.memory_bytes, table_capacity(limits).value_or(0));
  const int log_entries = log2_ceil(wanted / limits.page_bytes);
  const int log_segments = std::max(20, log_entries - static_cast<int>(table.log_mtts_per_seg));
  std::string option;
  if (table.driver == TableDriver::mthca) {
    option = fmt::format("ib_mthca num_mtt={}", size_t{1} << log_segments);
  } else if (table.log_num_mtt) {
    option = fmt::format("mlx4_core log_num_mtt={}", log_segments);
  } else if (log_entries > 20 && log_entries <= 27) {
    // The upstream driver has at least 2^20 segments, of at most 2^7 entries.
    option = fmt::format("mlx4_core log_mtts_per_seg={}", log_entries - 20);
  } else {
    return see_other_users;
  }
  return fmt::format("(administrator, on a drained node) set \"options {}\" and reload the driver",
                     option);
}

Advice table_advice(const HostLimits& limits) {
  const TableParameters& table = limits.table;
  const auto capacity = table_capacity(limits);
  Advice advice{Code::mtt_small, "the adapter's memory translation table seems to be full",
                "the adapter refused a registration, and the size of its table is unknown",
                table_fix(limits)};
  if (!capacity) return advice;
  if (table_is_small(limits)) {
    advice.summary = fmt::format("only {} of this host's {} can be registered",
                                 format_bytes(*capacity), format_bytes(limits.memory_bytes));
  }
  std::string segments = "the host's memory";
  if (table.log_num_mtt) segments = fmt::format("log_num_mtt={}", *table.log_num_mtt);
  if (table.driver == TableDriver::mthca) segments = fmt::format("num_mtt={}", table.num_mtt);
  const size_t entries = *capacity / limits.page_bytes;
  advice.cause = fmt::format("{} and log_mtts_per_seg={} give {} entries of {}", segments,
                             table.log_mtts_per_seg,
                             std::has_single_bit(entries) ? fmt::format("2^{}", log2_ceil(entries))
                                                          : std::to_string(entries),
                             format_bytes(limits.page_bytes));
  if (limits.ranks_on_host > 1) {
    advice.cause += fmt::format(", shared by all {} ranks", limits.ranks_on_host);
  }
  if (!table_is_small(limits)) advice.cause += ", yet the adapter refused a registration";
  return advice;
}

Advice advice_for(Limit limit, const HostLimits& limits) {
  const auto shortage = [](std::string cause, std::string fix) {
    return Advice{Code::out_of_resources, "no more memory can be registered", std::move(cause),
                  std::move(fix)};
  };
  switch (limit) {
    case Limit::memlock: return memlock_advice(limits);
    case Limit::translation_table: return table_advice(limits);
    case Limit::region_count:
      return shortage(fmt::format("the adapter has {} memory regions (max_mr) for {} ranks",
                                  limits.max_regions, limits.ranks_on_host),
                      "(user) run fewer ranks on each host");
    case Limit::cgroup:
      return shortage("the job's rdma cgroup allows no more objects",
                      "(administrator) raise hca_object in the cgroup's rdma.max");
    case Limit::map_count:
      return shortage("the process has as many mappings as vm.max_map_count allows",
                      "(administrator) raise it, as with \"sysctl vm.max_map_count=1048576\"");
    case Limit::unknown: break;
  }
  return shortage(
      "unknown: memlock and vm.max_map_count are not reached, so the adapter may be out of memory "
      "keys",
      see_other_users);
}

}  // namespace

std::string format_bytes(size_t bytes) {
  constexpr std::array units{"bytes", "KiB", "MiB", "GiB", "TiB"};
  auto value = static_cast<double>(bytes);
  size_t unit = 0;
  for (; value >= 1024 && unit + 1 < units.size(); ++unit) value /= 1024;
  return fmt::format("{:.{}g} {}", value, value < 999.5 ? 3 : 4, units[unit]);
}

Failure blame(Limit limit, const HostLimits& limits, Failure failure) {
  Advice advice = advice_for(limit, limits);
  failure.code = advice.code;
  failure.summary = std::move(advice.summary);
  failure.cause = std::move(advice.cause);
  failure.fix = std::move(advice.fix);
  if (failure.device.empty()) failure.device = limits.device;
  return failure;
}

Failure blame_queues(Failure failure) {
  failure.code = Code::out_of_resources;
  failure.summary = "the adapter refused to make another queue";
  failure.cause =
      "unknown: memlock and vm.max_map_count are not reached, so the adapter may be out of queue "
      "pairs or other queues";
  failure.fix =
      "(administrator) compare 'rdma resource show' with max_qp and max_cq in 'ibv_devinfo -v'";
  return failure;
}

bool Adviser::deserves_warning(Limit limit, size_t hindered_bytes, bool kernel_refused) const {
  if (limit == Limit::memlock) {
    return limits_.memlock_bytes < default_memlock_bytes || hindered_bytes > tolerated_bytes;
  }
  return kernel_refused || (limit == Limit::translation_table && table_is_small(limits_));
}

void Adviser::tell(const Failure& failure, bool as_warning) {
  if (as_warning) {
    warnings_.warn(failure, "continuing; large messages are registered piece by piece, or copied");
  } else {
    log_.info("{}: {}: {}", failure.device, failure.step, failure.cause);
  }
}

}  // namespace candor::regcache
