// Patterns with one blocking message in flight. Their times are for one way.
#include <string.h>

#include "patterns.h"
#include "payload.h"

enum { messages_in_round_trip = 2 };

typedef int Send(const void*, int, MPI_Datatype, int, int, MPI_Comm);

static void round_trip(Workload* work, Send* send, int count, MPI_Datatype type) {
  if (work->rank == leader) send(work->out, count, type, work->peer, data_tag, work->comm);
  MPI_Recv(work->in, count, type, work->peer, data_tag, work->comm, MPI_STATUS_IGNORE);
  if (work->rank != leader) send(work->out, count, type, work->peer, data_tag, work->comm);
}

static int bounce_slot(Workload* work, Send* send) {
  payload_write(work, 0);
  round_trip(work, send, work->bytes, MPI_BYTE);
  payload_check(work, 0);
  return messages_in_round_trip;
}

static int pingpong_step(Workload* work) { return bounce_slot(work, MPI_Send); }
static int ssend_pingpong_step(Workload* work) { return bounce_slot(work, MPI_Ssend); }

// A registration cache that misses the unmapping sends the old pages, and fails the check.
static int fresh_pingpong_step(Workload* work) {
  workload_remap(work);
  return pingpong_step(work);
}

// The sender's gaps are filled and the receiver's are zero, so a gap that travels is noticed.
static void strided_open(Workload* work) {
  memset(work->out, 0xff, slot_offset(work, work->count));
  MPI_Type_vector(work->count, work->bytes, (int)slot_offset(work, 1), MPI_BYTE, &work->datatype);
  MPI_Type_commit(&work->datatype);
}

static void indexed_open(Workload* work) {
  int lengths[work->count];
  int places[work->count];
  for (int i = 0; i < work->count; ++i) {
    lengths[i] = work->bytes;
    places[i] = (int)slot_offset(work, i * prime_hop % work->count);
  }
  memset(work->out, 0xff, slot_offset(work, work->count));
  MPI_Type_indexed(work->count, lengths, places, MPI_BYTE, &work->datatype);
  MPI_Type_commit(&work->datatype);
}

static int strided_step(Workload* work) {
  const int hop = work->thorough ? 1 : 64;
  for (int slot = work->count - 1; slot >= 0; slot -= hop) payload_write(work, slot);
  round_trip(work, MPI_Send, 1, work->datatype);
  for (int slot = work->count - 1; slot >= 0; slot -= hop) {
    const uint64_t* gap = (const uint64_t*)(in_slot(work, slot) + work->bytes);
    payload_check(work, slot);
    payload_expect(work, slot, *gap, 0);
  }
  return messages_in_round_trip;
}

const Pattern pingpong_pattern = {.step = pingpong_step};
const Pattern fresh_pingpong_pattern = {.step = fresh_pingpong_step};
const Pattern ssend_pingpong_pattern = {.step = ssend_pingpong_step};
const Pattern strided_pattern = {strided_step, strided_open, workload_free_datatype,
                                 .has_gaps = true};
const Pattern indexed_pattern = {strided_step, indexed_open, workload_free_datatype,
                                 .has_gaps = true};
