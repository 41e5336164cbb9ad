// The tree of hosts, along which reports merge and `candor status` finds every rank. A rank fetches
// its relatives' cards at start-up, since the service thread cannot ask PMI.
#pragma once

#include <span>
#include <vector>

namespace candor::connmgr {

struct Relatives {
  std::vector<int> host_mates;  // this rank included
  // Nearest first: the first rank of its host, and of each host above. Then those that stand in for
  // rank 0, or for its host: rank 1, and the first rank of the second host.
  std::vector<int> ancestors;
  // For the first two ranks of a host, so that one may be stopped: its host mates, and the first
  // two of the hosts above, beside and below it.
  std::vector<int> known;
};

// `host_of_rank` tells which ranks share a host.
Relatives find_relatives(int rank, std::span<const int> host_of_rank);

}  // namespace candor::connmgr
