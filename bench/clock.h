#ifndef CANDOR_BENCH_CLOCK_H
#define CANDOR_BENCH_CLOCK_H

#include <time.h>

// Not MPI_Wtime, whose clock differs from one MPI to the next.
static inline double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

#endif
