// The program's output: one JSON object a line, after a marker that sets it apart from whatever
// the MPI and its launcher print.
#ifndef CANDOR_BENCH_RECORDS_H
#define CANDOR_BENCH_RECORDS_H

#include "measure.h"

typedef struct {
  char host[256];
  int cpu;
} Seat;

// What a job costs besides its messages. Memory is read after the first of those.
typedef struct {
  double init, first_message, finalize;  // In seconds.
  int64_t resident_kib, pinned_kib;
} Footprint;

void print_library(void);
void print_start(const Seat* leaders, const Seat* followers);
void print_sample(const char* case_name, const Measurement* result);
void print_footprint(const Footprint* footprint);

#endif
