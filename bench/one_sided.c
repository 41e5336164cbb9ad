// Passive-target operations on a window over the application's own memory.
#include <string.h>

#include "patterns.h"
#include "payload.h"

// A step has many flushes, so that the round trip in which the target checks them counts little.
enum { operations_per_flush = 64 };

typedef void Operation(Workload* work, int slot, MPI_Aint displacement);

static void open_window_on(Workload* work, char* memory) {
  MPI_Win_create(memory, (MPI_Aint)slot_offset(work, work->count), 1, MPI_INFO_NULL, work->comm,
                 &work->window);
  MPI_Win_lock_all(0, work->window);
}

static void open_for_writes(Workload* work) { open_window_on(work, work->in); }
static void open_for_reads(Workload* work) { open_window_on(work, work->out); }

static void close_window(Workload* work) {
  MPI_Win_unlock_all(work->window);
  MPI_Win_free(&work->window);
}

static void put_slot(Workload* work, int slot, MPI_Aint displacement) {
  payload_write(work, slot);
  MPI_Put(out_slot(work, slot), work->bytes, MPI_BYTE, work->peer, displacement, work->bytes,
          MPI_BYTE, work->window);
}

static void get_slot(Workload* work, int slot, MPI_Aint displacement) {
  MPI_Get(in_slot(work, slot), work->bytes, MPI_BYTE, work->peer, displacement, work->bytes,
          MPI_BYTE, work->window);
}

static void add_to_slot(Workload* work, int slot, MPI_Aint displacement) {
  const int words = work->bytes / (int)sizeof(uint64_t);
  payload_write(work, slot);
  MPI_Accumulate(out_slot(work, slot), words, MPI_UINT64_T, work->peer, displacement, words,
                 MPI_UINT64_T, MPI_SUM, work->window);
}

static void fetch_and_add(Workload* work, int slot, MPI_Aint displacement) {
  payload_write(work, slot);
  MPI_Fetch_and_op(out_slot(work, slot), in_slot(work, slot), MPI_UINT64_T, work->peer,
                   displacement, MPI_SUM, work->window);
}

static void compare_and_swap(Workload* work, int slot, MPI_Aint displacement) {
  static const uint64_t zero = 0;
  payload_write(work, slot);
  MPI_Compare_and_swap(out_slot(work, slot), &zero, in_slot(work, slot), MPI_UINT64_T, work->peer,
                       displacement, work->window);
}

static void on_all_slots(Workload* work, Operation* operation, int per_flush) {
  for (int slot = 0; slot < work->count; ++slot) {
    operation(work, slot, (MPI_Aint)slot_offset(work, slot));
    const bool is_last = slot + 1 == work->count;
    if (is_last || (slot + 1) % per_flush == 0) MPI_Win_flush(work->peer, work->window);
  }
}

static int write_step(Workload* work, Operation* operation, int per_flush) {
  if (work->rank == leader) on_all_slots(work, operation, per_flush);
  signal_from(work, leader);
  if (work->rank == follower) {
    MPI_Win_sync(work->window);
    payload_check_all(work);
    if (operation != put_slot) {  // The others count on finding zeros.
      memset(work->in, 0, slot_offset(work, work->count));
      MPI_Win_sync(work->window);
    }
  }
  signal_from(work, follower);
  return work->count;
}

static int fetching_step(Workload* work, Operation* operation) {
  if (work->rank == follower) return write_step(work, operation, 1);
  memset(work->in, 0xff, slot_offset(work, work->count));
  write_step(work, operation, 1);
  for (int slot = 0; slot < work->count; ++slot) {
    payload_expect(work, slot, *(const uint64_t*)in_slot(work, slot), 0);
  }
  return work->count;
}

static int read_step(Workload* work, int per_flush) {
  if (work->rank == follower) {
    for (int slot = 0; slot < work->count; ++slot) payload_write(work, slot);
    MPI_Win_sync(work->window);
  }
  signal_from(work, follower);
  if (work->rank == leader) {
    on_all_slots(work, get_slot, per_flush);
    payload_check_all(work);
  }
  signal_from(work, leader);
  return work->count;
}

static int put_step(Workload* work) { return write_step(work, put_slot, operations_per_flush); }
static int lone_put_step(Workload* work) { return write_step(work, put_slot, 1); }
static int get_step(Workload* work) { return read_step(work, operations_per_flush); }
static int lone_get_step(Workload* work) { return read_step(work, 1); }
static int accumulate_step(Workload* work) {
  return write_step(work, add_to_slot, operations_per_flush);
}
static int fetch_add_step(Workload* work) { return fetching_step(work, fetch_and_add); }
static int compare_swap_step(Workload* work) { return fetching_step(work, compare_and_swap); }

const Pattern put_pattern = {put_step, open_for_writes, close_window};
const Pattern lone_put_pattern = {lone_put_step, open_for_writes, close_window};
const Pattern get_pattern = {get_step, open_for_reads, close_window};
const Pattern lone_get_pattern = {lone_get_step, open_for_reads, close_window};
const Pattern accumulate_pattern = {accumulate_step, open_for_writes, close_window};
const Pattern fetch_add_pattern = {fetch_add_step, open_for_writes, close_window};
const Pattern compare_swap_pattern = {compare_swap_step, open_for_writes, close_window};
