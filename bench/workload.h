// What a case works on, and the shape of the code that exercises it.
#ifndef CANDOR_BENCH_WORKLOAD_H
#define CANDOR_BENCH_WORKLOAD_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Rank 0 holds the clock and speaks first.
enum { leader = 0, follower = 1 };
enum { control_tag, signal_tag, data_tag };

typedef struct Workload Workload;

typedef struct {
  // Runs once on both ranks, and returns how many operations that was. The leader must not return
  // before its messages have arrived, or its clock would miss them.
  int (*step)(Workload*);
  void (*open)(Workload*);   // Optional.
  void (*close)(Workload*);  // Optional.
  bool has_gaps;             // Each slot of the buffers is followed by an unused one.
} Pattern;

typedef struct {
  const char* name;
  const Pattern* pattern;
  int bytes;
  int count;
} Case;

struct Workload {
  const Pattern* pattern;
  MPI_Comm comm;
  int rank, peer;
  int bytes, count;  // Each buffer has `count` slots of `bytes`.
  char *out, *in;
  MPI_Request* requests;  // Two for each slot.
  MPI_Status* statuses;
  MPI_Datatype datatype;
  MPI_Win window;
  uint64_t step;  // Counts steps, so that no two carry the same bytes.
  bool thorough;  // Whether this step writes and checks every word, or only some of each page.
  long wrong_words;
};

Workload workload_open(const Case* spec, MPI_Comm comm);
void workload_close(Workload* work);
void workload_free_datatype(Workload* work);

// Unmaps both buffers and maps new ones, which usually get the same addresses.
void workload_remap(Workload* work);

static inline size_t slot_offset(const Workload* work, int slot) {
  return (size_t)slot * work->bytes * (work->pattern->has_gaps ? 2 : 1);
}
static inline char* out_slot(const Workload* work, int slot) {
  return work->out + slot_offset(work, slot);
}
static inline char* in_slot(const Workload* work, int slot) {
  return work->in + slot_offset(work, slot);
}

#endif
