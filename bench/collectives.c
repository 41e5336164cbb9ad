// Collectives. Those with a root take each rank as root in turn, or the root could run ahead.
#include "patterns.h"
#include "payload.h"

enum { roots = 2 };

static int words_in_slot(const Workload* work) { return work->bytes / (int)sizeof(uint64_t); }

static int barrier_step(Workload* work) {
  MPI_Barrier(work->comm);
  return 1;
}

static int bcast_step(Workload* work) {
  payload_write(work, 0);
  for (int root = 0; root < roots; ++root) {
    MPI_Bcast(work->rank == root ? work->out : work->in, work->bytes, MPI_BYTE, root, work->comm);
  }
  payload_check(work, 0);
  return roots;
}

static int reduce_step(Workload* work) {
  payload_write(work, 0);
  for (int root = 0; root < roots; ++root) {
    MPI_Reduce(work->out, work->in, words_in_slot(work), MPI_UINT64_T, MPI_SUM, root, work->comm);
  }
  payload_check_sum(work);
  return roots;
}

static int allreduce_step(Workload* work) {
  payload_write(work, 0);
  MPI_Allreduce(work->out, work->in, words_in_slot(work), MPI_UINT64_T, MPI_SUM, work->comm);
  payload_check_sum(work);
  return 1;
}

static int allgather_step(Workload* work) {
  payload_write(work, 0);
  MPI_Allgather(work->out, work->bytes, MPI_BYTE, work->in, work->bytes, MPI_BYTE, work->comm);
  payload_check_moved(work, work->peer, 0);
  return 1;
}

static int alltoall_step(Workload* work) {
  payload_write(work, work->peer);
  MPI_Alltoall(work->out, work->bytes, MPI_BYTE, work->in, work->bytes, MPI_BYTE, work->comm);
  payload_check_moved(work, work->peer, work->rank);
  return 1;
}

const Pattern barrier_pattern = {.step = barrier_step};
const Pattern bcast_pattern = {.step = bcast_step};
const Pattern reduce_pattern = {.step = reduce_step};
const Pattern allreduce_pattern = {.step = allreduce_step};
const Pattern allgather_pattern = {.step = allgather_step};
const Pattern alltoall_pattern = {.step = alltoall_step};
