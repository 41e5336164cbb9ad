// Two threads in each rank, each with a stream on a communicator of its own.
#include <pthread.h>

#include "patterns.h"

// Enough that starting a thread counts little.
enum { streams_in_step = 64 };

static Workload second;

static void two_threads_open(Workload* work) {
  MPI_Comm comm;
  MPI_Comm_dup(work->comm, &comm);
  second = workload_open(&(Case){"", &stream_pattern, work->bytes, work->count}, comm);
}

static void two_threads_close(Workload* work) {
  (void)work;
  workload_close(&second);
  MPI_Comm_free(&second.comm);
}

static void* run_streams(void* workload) {
  Workload* work = workload;
  for (int i = 0; i < streams_in_step; ++i, ++work->step) stream_pattern.step(work);
  return NULL;
}

static int two_threads_step(Workload* work) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, run_streams, &second) != 0) MPI_Abort(MPI_COMM_WORLD, 1);
  run_streams(work);
  pthread_join(thread, NULL);
  work->wrong_words += second.wrong_words;
  return 2 * streams_in_step * work->count;
}

const Pattern two_threads_pattern = {two_threads_step, two_threads_open, two_threads_close};
