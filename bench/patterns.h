// The ways in which the two ranks communicate, and the moves that those have in common.
#ifndef CANDOR_BENCH_PATTERNS_H
#define CANDOR_BENCH_PATTERNS_H

#include "workload.h"

#define CASE(name, pattern, bytes, count, unit, description) extern const Pattern pattern##_pattern;
#include "cases.def"
#include "wide.def"
#undef CASE

// A step of this many slots reaches them all, since it shares no factor with their count.
enum { prime_hop = 1237 };

// An empty message from one rank, for which the other waits.
static inline void signal_from(const Workload* work, int sender) {
  if (work->rank == sender) {
    MPI_Send(NULL, 0, MPI_BYTE, work->peer, signal_tag, work->comm);
  } else {
    MPI_Recv(NULL, 0, MPI_BYTE, work->peer, signal_tag, work->comm, MPI_STATUS_IGNORE);
  }
}

#endif
