#include "connmgr/path.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>
#include <optional>

#include "connmgr/interfaces.h"

namespace candor::connmgr {
namespace {

constexpr uint16_t full_member = 0x8000;
constexpr int subnet_prefix_bits = 64;
constexpr int usual_ipv4_prefix_bits = 96 + 24;
constexpr int first_scif_lid = 1000;

// Better kinds come first. From `v2_link_local` on, the addresses do not show that a way exists.
enum class Reach { scif, ib_subnet, v2_ipv4, v2_ipv6, v2_link_local, v1, ib_routed };

// Lower is better, and earlier members count for more.
struct Merit {
  bool doubtful;
  unsigned local_tier;
  bool behind_router;
  unsigned remote_tier;
  size_t local_order;
  Reach reach;
  int differing_bits;
  bool unlike_names;  // separate rails are usually cabled name to name

  auto operator<=>(const Merit&) const = default;
};

struct Candidate {
  Merit merit;
  Path path;
};

Reach routed_kind(const IpAddress& address) {
  if (address.is_link_local()) return Reach::v2_link_local;
  return address.is_v4() ? Reach::v2_ipv4 : Reach::v2_ipv6;
}

std::optional<Reach> reach(const PortAddress& from, const PortAddress& to) {
  const IpAddress ours{from.gid};
  const IpAddress theirs{to.gid};
  if (from.fabric != to.fabric) return std::nullopt;
  switch (from.fabric) {
    case Fabric::roce_v1: return Reach::v1;
    case Fabric::infiniband:
      return shared_bits(ours, theirs) >= subnet_prefix_bits ? Reach::ib_subnet : Reach::ib_routed;
    // LIDs repeat in each chassis, but all of its nodes have the same GID.
    case Fabric::scif: return ours == theirs ? std::optional(Reach::scif) : std::nullopt;
    default:
      if (ours.is_v4() != theirs.is_v4() || routed_kind(ours) != routed_kind(theirs)) break;
      return routed_kind(ours);
  }
  return std::nullopt;
}

bool is_roce(Fabric fabric) { return fabric == Fabric::roce_v1 || fabric == Fabric::roce_v2; }

Candidate join(const Port& local, const PortAddress& ours, const Port& remote,
               const PortAddress& theirs, Reach kind) {
  const bool roce = is_roce(ours.fabric);
  const int shared = roce ? shared_bits({ours.gid}, {theirs.gid}) : 128;
  const int usual_prefix = kind == Reach::v2_ipv4 ? usual_ipv4_prefix_bits : subnet_prefix_bits;
  // Separate fabrics often keep the default prefix, but one subnet has one manager.
  const bool other_manager = kind == Reach::ib_subnet && local.manager_lid != remote.manager_lid;
  return {{.doubtful = kind >= Reach::v2_link_local || other_manager,
           .local_tier = local.tier,
           .behind_router = kind == Reach::ib_routed ||
                            (kind < Reach::v2_link_local &&
                             shared < (ours.prefix_bits != 0 ? ours.prefix_bits : usual_prefix)),
           .remote_tier = remote.tier,
           .reach = kind,
           .differing_bits = 128 - shared,
           .unlike_names = local.device != remote.device || local.number != remote.number},
          // Some Ethernet ports report a LID. Without a GRH, SCIF connects even with no link.
          {.local = {local.device, local.number, roce ? uint16_t{0} : local.lid, 0, ours},
           .remote = {remote.device, remote.number, roce ? uint16_t{0} : remote.lid, 0, theirs},
           .mtu = std::min(local.mtu, remote.mtu),
           .global = kind != Reach::ib_subnet || local.needs_gids || remote.needs_gids,
           .read_depth = std::min(local.read_depth, remote.read_depth),
           .longest_message = std::min(local.longest_message, remote.longest_message)}};
}

// Two limited members of a partition cannot talk to each other.
bool match_partitions(const Port& local, const Port& remote, Path& path) {
  for (const PartitionKey& ours : local.pkeys) {
    for (const PartitionKey& theirs : remote.pkeys) {
      if (((ours.value ^ theirs.value) & ~full_member) == 0 &&
          ((ours.value | theirs.value) & full_member) != 0) {
        path.local.pkey_index = ours.index;
        path.remote.pkey_index = theirs.index;
        return true;
      }
    }
  }
  return false;
}

std::string list_keys(const Port& port) {
  std::string text;
  for (const PartitionKey& key : port.pkeys) text += fmt::format(" {:#06x}", key.value);
  return text;
}

bool is_scif(const Port& port) {
  return !port.addresses.empty() && port.addresses.front().fabric == Fabric::scif;
}

// The best pair of addresses of each kind.
tl::expected<std::map<Reach, Candidate>, Refusal> pair_ports(const Port& local,
                                                             const Port& remote) {
  const auto refuse = [&](Code code, const std::string& why) {
    return tl::unexpected(
        Refusal{code, fmt::format("{}:{} and {}:{}: {}", local.device, local.number, remote.device,
                                  remote.number, why)});
  };
  std::map<Reach, Candidate> best;
  for (const PortAddress& ours : local.addresses) {
    for (const PortAddress& theirs : remote.addresses) {
      const auto kind = reach(ours, theirs);
      if (!kind) continue;
      Candidate candidate = join(local, ours, remote, theirs, *kind);
      if (ours.fabric == Fabric::infiniband && !match_partitions(local, remote, candidate.path)) {
        return refuse(Code::pkey_mismatch,
                      fmt::format("they share no partition in which one is a full member (keys{} "
                                  "and{})",
                                  list_keys(local), list_keys(remote)));
      }
      const auto [entry, first] = best.try_emplace(*kind, candidate);
      if (candidate.merit < entry->second.merit) entry->second = candidate;
    }
  }
  if (!best.empty()) return best;
  return refuse(Code::path_failed,
                is_scif(local) && is_scif(remote)
                    ? "their GIDs differ, so they are in different chassis"
                    : "they share no link layer, RoCE version and address family");
}

std::string describe(const PathEnd& end) {
  std::string address = fmt::format("LID {}", end.lid);
  if (end.address.fabric == Fabric::scif) {
    address = fmt::format("SCIF node {}, {}", end.lid - first_scif_lid, address);
  } else if (is_roce(end.address.fabric)) {
    address = fmt::format("GID {} {}", end.address.index, verbs::format_gid(end.address.gid));
  }
  return fmt::format("{}:{} ({})", end.device, end.port, address);
}

}  // namespace

PathChoice choose_paths(const std::vector<Port>& local, const std::vector<Port>& remote) {
  PathChoice choice;
  std::multimap<Merit, Path> ranked;
  for (size_t order = 0; order < local.size(); ++order) {
    for (const Port& theirs : remote) {
      auto candidates = pair_ports(local[order], theirs);
      if (!candidates) {
        choice.refusals.push_back(candidates.error());
        continue;
      }
      for (auto& [kind, candidate] : *candidates) {
        candidate.merit.local_order = order;
        ranked.emplace(candidate.merit, candidate.path);
      }
    }
  }
  for (auto& [merit, path] : ranked) choice.paths.push_back(std::move(path));
  return choice;
}

// The cause is the same for every pair of ranks, whichever of them called.
Failure explain_refusals(const PathChoice& choice) {
  Failure failure{Code::path_failed, "pairing the two ranks' ports", "no two ports can talk"};
  for (const auto& [code, text] : choice.refusals) {
    failure.checked += (failure.checked.empty() ? "" : "; ") + text;
    if (code != Code::pkey_mismatch) continue;
    failure.code = code;
    failure.cause = "no partition key is in both ports' tables with a full member";
  }
  return failure;
}

Path reversed(Path path) {
  std::swap(path.local, path.remote);
  return path;
}

bool is_sound(const Path& path) {
  return std::has_single_bit(path.mtu) && path.mtu >= verbs::smallest_mtu &&
         path.mtu <= verbs::largest_mtu && path.read_depth != 0 &&
         path.longest_message >= verbs::smallest_mtu;
}

std::string describe(const Port& port) {
  const auto best = std::ranges::min(
      port.addresses, {}, [](const PortAddress& address) { return *reach(address, address); });
  return describe(PathEnd{port.device, port.number, port.lid, 0, best});
}

std::string_view name_of(Fabric fabric) {
  constexpr std::array names{"InfiniBand", "RoCE v1", "RoCE v2", "SCIF"};
  return names[static_cast<size_t>(fabric) % names.size()];
}

std::string describe(const Path& path) {
  return fmt::format("{} to {}, {}, MTU {}", describe(path.local), describe(path.remote),
                     name_of(path.local.address.fabric), path.mtu);
}

}  // namespace candor::connmgr
