#include "measure.h"

#include "clock.h"

static const double warm_up_share = 0.25;
static const int batch_growth = 4;

void swap_with_peer(const void* mine, void* theirs, int bytes) {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Sendrecv(mine, bytes, MPI_BYTE, 1 - rank, control_tag, theirs, bytes, MPI_BYTE, 1 - rank,
               control_tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

// Also lines the ranks up.
static int64_t leaders_choice(const Workload* work, int64_t mine) {
  int64_t theirs = 0;
  swap_with_peer(&mine, &theirs, sizeof mine);
  return work->rank == leader ? mine : theirs;
}

static int take_step(Workload* work, bool thorough) {
  ++work->step;
  work->thorough = thorough;
  return work->pattern->step(work);
}

static int64_t next_batch(int64_t last_steps, double last_seconds, double seconds_left) {
  if (seconds_left <= 0) return 0;
  if (seconds_left > last_seconds * batch_growth) return last_steps * batch_growth;
  return 1 + (int64_t)((double)last_steps * seconds_left / last_seconds);
}

// The ranks agree on whole batches, off the clock, so that a step carries nothing but its payload.
static Measurement run_for(Workload* work, double seconds) {
  Measurement total = {0};
  for (int64_t steps = leaders_choice(work, 1); steps > 0;) {
    const double start = now();
    for (int64_t i = 0; i < steps; ++i) total.operations += take_step(work, false);
    const double elapsed = now() - start;
    total.seconds += elapsed;
    total.payload_bytes += steps * (work->bytes != 0 ? work->bytes : 1) * work->count;
    steps = leaders_choice(work, next_batch(steps, elapsed, seconds - total.seconds));
  }
  return total;
}

static void add_peers_counts(Measurement* mine) {
  Measurement theirs;
  swap_with_peer(mine, &theirs, sizeof theirs);
  mine->wrong_words += theirs.wrong_words;
  mine->traffic.tcp_bytes += theirs.traffic.tcp_bytes;
  mine->traffic.rdma_bytes += theirs.traffic.rdma_bytes;
}

Measurement measure(const Case* spec, double seconds) {
  Workload work = workload_open(spec, MPI_COMM_WORLD);
  take_step(&work, true);
  run_for(&work, seconds * warm_up_share);

  const Traffic before = traffic_so_far();
  Measurement result = run_for(&work, seconds);
  const Traffic after = traffic_so_far();

  take_step(&work, true);
  result.wrong_words = work.wrong_words;
  result.traffic.tcp_bytes = after.tcp_bytes - before.tcp_bytes;
  result.traffic.rdma_bytes = after.rdma_bytes - before.rdma_bytes;
  workload_close(&work);
  add_peers_counts(&result);
  return result;
}
