// Patterns with many messages in flight.
#include "clock.h"
#include "patterns.h"
#include "payload.h"

typedef enum { one_tag, tag_per_slot, any_tag_and_source } Tagging;
typedef int StartSend(const void*, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request*);

static int tag_of(int slot, Tagging tagging) { return data_tag + (tagging == one_tag ? 0 : slot); }

static void post_receives(Workload* work, Tagging tagging) {
  const bool any = tagging == any_tag_and_source;
  for (int slot = 0; slot < work->count; ++slot) {
    MPI_Irecv(in_slot(work, slot), work->bytes, MPI_BYTE, any ? MPI_ANY_SOURCE : work->peer,
              any ? MPI_ANY_TAG : tag_of(slot, tagging), work->comm, &work->requests[slot]);
  }
}

// Visits slots `hop` apart.
static void post_sends(Workload* work, StartSend* start, Tagging tagging, int hop,
                       MPI_Request* requests) {
  for (int sent = 0, slot = 0; sent < work->count; ++sent, slot = (slot + hop) % work->count) {
    payload_write(work, slot);
    start(out_slot(work, slot), work->bytes, MPI_BYTE, work->peer, tag_of(slot, tagging),
          work->comm, &requests[sent]);
  }
}

static int confirm_burst(Workload* work) {
  signal_from(work, follower);
  if (work->rank == follower) payload_check_all(work);
  return work->count;
}

static int finish_one_way_burst(Workload* work) {
  MPI_Waitall(work->count, work->requests, work->statuses);
  return confirm_burst(work);
}

static int one_way_burst(Workload* work, StartSend* start, Tagging tagging) {
  if (work->rank == leader) {
    post_sends(work, start, tagging, 1, work->requests);
  } else {
    post_receives(work, tagging);
  }
  return finish_one_way_burst(work);
}

static int stream_step(Workload* work) { return one_way_burst(work, MPI_Isend, one_tag); }
static int synchronous_step(Workload* work) { return one_way_burst(work, MPI_Issend, one_tag); }
static int wildcard_step(Workload* work) {
  return one_way_burst(work, MPI_Isend, any_tag_and_source);
}

static int blocking_step(Workload* work) {
  for (int slot = 0; slot < work->count; ++slot) {
    if (work->rank == leader) {
      payload_write(work, slot);
      MPI_Send(out_slot(work, slot), work->bytes, MPI_BYTE, work->peer, data_tag, work->comm);
    } else {
      MPI_Recv(in_slot(work, slot), work->bytes, MPI_BYTE, work->peer, data_tag, work->comm,
               MPI_STATUS_IGNORE);
    }
  }
  return confirm_burst(work);
}

static void persistent_open(Workload* work) {
  if (work->rank == leader) post_sends(work, MPI_Send_init, one_tag, 1, work->requests);
  for (int slot = 0; work->rank == follower && slot < work->count; ++slot) {
    MPI_Recv_init(in_slot(work, slot), work->bytes, MPI_BYTE, work->peer, data_tag, work->comm,
                  &work->requests[slot]);
  }
}

static void persistent_close(Workload* work) {
  for (int slot = 0; slot < work->count; ++slot) MPI_Request_free(&work->requests[slot]);
}

// Not MPI_Startall, which may start them in any order.
static int persistent_step(Workload* work) {
  for (int slot = 0; slot < work->count; ++slot) {
    if (work->rank == leader) payload_write(work, slot);
    MPI_Start(&work->requests[slot]);
  }
  return finish_one_way_burst(work);
}

static int unexpected_step(Workload* work) {
  if (work->rank == leader) post_sends(work, MPI_Isend, one_tag, 1, work->requests);
  signal_from(work, leader);
  if (work->rank == follower) post_receives(work, one_tag);
  return finish_one_way_burst(work);
}

// Every receive is posted before the first send, and each message matches far from the last.
static int match_step(Workload* work) {
  if (work->rank == follower) post_receives(work, tag_per_slot);
  signal_from(work, follower);
  if (work->rank == leader) post_sends(work, MPI_Isend, tag_per_slot, prime_hop, work->requests);
  return finish_one_way_burst(work);
}

static int exchange_around(Workload* work, double seconds_of_computation) {
  post_receives(work, tag_per_slot);
  post_sends(work, MPI_Isend, tag_per_slot, 1, work->requests + work->count);
  if (seconds_of_computation > 0) {
    for (const double end = now() + seconds_of_computation; now() < end;) continue;
  }
  MPI_Waitall(2 * work->count, work->requests, work->statuses);
  payload_check_all(work);
  return 1;
}

static int halo_step(Workload* work) { return exchange_around(work, 0); }
static int overlap_step(Workload* work) { return exchange_around(work, 200e-6); }

const Pattern stream_pattern = {.step = stream_step};
const Pattern synchronous_pattern = {.step = synchronous_step};
const Pattern wildcard_pattern = {.step = wildcard_step};
const Pattern blocking_pattern = {.step = blocking_step};
const Pattern persistent_pattern = {persistent_step, persistent_open, persistent_close};
const Pattern unexpected_pattern = {.step = unexpected_step};
const Pattern match_pattern = {.step = match_step};
const Pattern halo_pattern = {.step = halo_step};
const Pattern overlap_pattern = {.step = overlap_step};
