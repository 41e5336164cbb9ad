#include "regcache/limits.h"

#include <linux/capability.h>
#include <sys/resource.h>

#include <fstream>
#include <sstream>

#include "diag/system_facts.h"
#include "regcache/range.h"

namespace candor::regcache {
namespace {

namespace fs = std::filesystem;

// Nothing if the file is missing or its value is absurd.
std::optional<size_t> number(const fs::path& file, std::string_view label = "",
                             size_t most = unlimited / 1024) {
  size_t value = 0;
  if (std::istringstream(kernel_value(file, label)) >> value && value <= most) return value;
  return std::nullopt;
}

bool is_present(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

TableParameters gather_table(const std::string& device_name, const fs::path& root) {
  const fs::path device = root / "sys/class/infiniband" / device_name;
  std::error_code unreadable;
  // udev may have renamed the device, so its name is only the second choice.
  std::string driver = fs::read_symlink(device / "device/driver", unreadable).filename();
  if (unreadable) driver = device_name;

  TableParameters table;
  if (driver.starts_with("mlx4")) {
    const fs::path parameters = root / "sys/module/mlx4_core/parameters";
    table.driver = TableDriver::mlx4;
    table.log_mtts_per_seg = number(parameters / "log_mtts_per_seg", "", 7).value_or(0);
    if (is_present(parameters / "log_num_mtt")) {
      table.log_num_mtt = number(parameters / "log_num_mtt", "", 31).value_or(0);
    }
  } else if (driver.find("mthca") != std::string::npos) {
    const fs::path parameters = root / "sys/module/ib_mthca/parameters";
    table.driver = TableDriver::mthca;
    table.log_mtts_per_seg = number(parameters / "log_mtts_per_seg", "", 7).value_or(3);
    table.num_mtt = number(parameters / "num_mtt", "", INT32_MAX).value_or(0);
    const bool is_tavor =
        std::istringstream(kernel_value(device / "hca_type")).str().find("MT23108") !=
        std::string::npos;
    if (is_tavor) table.fmr_reserved_mtts = number(parameters / "fmr_reserved_mtts").value_or(0);
  }
  return table;
}

// CAP_IPC_LOCK lifts the limit, but only in the first user namespace, which maps every id.
bool is_exempt_from_memlock(const fs::path& root) {
  uint64_t capabilities = 0;
  std::istringstream(kernel_value(root / "proc/self/status", "CapEff:")) >> std::hex >>
      capabilities;
  uint64_t first_id = 0;
  uint64_t id_count = UINT32_MAX;
  std::istringstream(kernel_value(root / "proc/self/uid_map")) >> first_id >> first_id >> id_count;
  return (capabilities >> CAP_IPC_LOCK & 1) != 0 && id_count == UINT32_MAX;
}

size_t raise_memlock() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_MEMLOCK, &limit) != 0) return unlimited;
  const rlimit raised{limit.rlim_max, limit.rlim_max};
  if (::setrlimit(RLIMIT_MEMLOCK, &raised) == 0) limit = raised;
  return limit.rlim_cur == RLIM_INFINITY ? unlimited : limit.rlim_cur;
}

bool has_higher_memlock(const fs::path& process, size_t memlock_bytes) {
  std::string soft;
  std::string hard;
  std::istringstream(kernel_value(process / "limits", "Max locked memory")) >> soft >> hard;
  return hard == "unlimited" || std::strtoull(hard.c_str(), nullptr, 10) > memlock_bytes;
}

// Climbs through the process's ancestors, to a known launcher or to one with a higher limit.
MemlockOrigin find_memlock_origin(const fs::path& root, size_t memlock_bytes) {
  using Kind = MemlockOrigin::Kind;
  constexpr int most_ancestors = 64;
  MemlockOrigin origin;
  fs::path process = root / "proc/self";
  for (int depth = 0; depth < most_ancestors; ++depth) {
    const size_t parent = number(process / "status", "PPid:").value_or(0);
    process = root / "proc" / std::to_string(parent);
    std::string name;
    if (!(std::istringstream(kernel_value(process / "status", "Name:")) >> name)) break;
    const bool lowered = has_higher_memlock(process, memlock_bytes);
    if (name.starts_with("slurm")) {
      return {lowered ? Kind::slurm_submission : Kind::slurm_daemon, name};
    }
    if (name.starts_with("sshd")) return {Kind::ssh, name};
    if (lowered) return {Kind::lowered, name};
    origin = {Kind::inherited, name};
  }
  if (is_present(root / ".dockerenv") || is_present(root / "run/.containerenv")) {
    origin.kind = Kind::container;
  }
  return origin;
}

}  // namespace

HostLimits gather_limits(const std::string& device_name, size_t max_regions, int ranks_on_host,
                         const fs::path& root) {
  HostLimits limits{.device = device_name,
                    .page_bytes = page_size(),
                    .memory_bytes = 1024 * number(root / "proc/meminfo", "MemTotal:").value_or(0),
                    .memlock_bytes = raise_memlock(),
                    .table = gather_table(device_name, root),
                    .max_regions = max_regions == 0 ? unlimited : max_regions,
                    .ranks_on_host = static_cast<size_t>(std::max(ranks_on_host, 1)),
                    .root = root};
  if (is_exempt_from_memlock(root)) limits.memlock_bytes = unlimited;
  if (limits.memlock_bytes != unlimited) {
    limits.memlock_origin = find_memlock_origin(root, limits.memlock_bytes);
  }
  return limits;
}

ProcessUsage gather_usage(const fs::path& root) {
  ProcessUsage usage{
      .pinned_bytes = 1024 * number(root / "proc/self/status", "VmPin:").value_or(0),
      .max_mappings = number(root / "proc/sys/vm/max_map_count").value_or(unlimited)};
  std::ifstream maps(root / "proc/self/maps");
  for (std::string line; std::getline(maps, line);) ++usage.mappings;
  return usage;
}

}  // namespace candor::regcache
