#include "connmgr/relatives.h"

#include <algorithm>
#include <unordered_map>

namespace candor::connmgr {
namespace {

constexpr size_t hosts_per_parent = 32;
constexpr size_t stewards_per_host = 2;

size_t parent_of(size_t host) { return host == 0 ? 0 : (host - 1) / hosts_per_parent; }

}  // namespace

Relatives find_relatives(int rank, std::span<const int> host_of_rank) {
  Relatives relatives;
  std::unordered_map<int, size_t> positions;
  std::vector<std::vector<int>> stewards;  // by position, which is the order of first ranks
  for (int other = 0; other < static_cast<int>(host_of_rank.size()); ++other) {
    const auto [entry, is_new] = positions.try_emplace(host_of_rank[other], stewards.size());
    std::vector<int>& firsts = is_new ? stewards.emplace_back() : stewards[entry->second];
    if (firsts.size() < stewards_per_host) firsts.push_back(other);
    if (host_of_rank[other] == host_of_rank[rank]) relatives.host_mates.push_back(other);
  }
  const size_t own = positions[host_of_rank[rank]];
  if (stewards[own].front() != rank) relatives.ancestors.push_back(stewards[own].front());
  for (size_t host = own; host != 0;) {
    relatives.ancestors.push_back(stewards[host = parent_of(host)].front());
  }
  for (const int deputy : {1, stewards.size() > 1 ? stewards[1].front() : 1}) {
    if (deputy == rank || rank == 0) break;
    if (std::ranges::count(relatives.ancestors, deputy) == 0) relatives.ancestors.push_back(deputy);
  }
  if (std::ranges::count(stewards[own], rank) == 0) return relatives;
  relatives.known = relatives.host_mates;
  for (size_t host = 0; host < stewards.size(); ++host) {
    if (host != own &&
        (host == parent_of(own) || parent_of(host) == parent_of(own) || parent_of(host) == own)) {
      relatives.known.insert(relatives.known.end(), stewards[host].begin(), stewards[host].end());
    }
  }
  return relatives;
}

}  // namespace candor::connmgr
