#include "workload.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

static void* require_memory(void* memory) {
  if (memory == NULL || memory == MAP_FAILED) {
    perror("cannot allocate the benchmark's buffers");
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  }
  return memory;
}

static size_t buffer_size(const Workload* work) {
  return work->bytes != 0 ? slot_offset(work, work->count) : 1;
}

// Populated at once, because faulting pages in one by one would cost more than sending them.
static char* map_buffer(const Workload* work) {
  return require_memory(mmap(NULL, buffer_size(work), PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0));
}

static void map_buffers(Workload* work) {
  work->out = map_buffer(work);
  work->in = map_buffer(work);
}

static void unmap_buffers(Workload* work) {
  munmap(work->out, buffer_size(work));
  munmap(work->in, buffer_size(work));
}

Workload workload_open(const Case* spec, MPI_Comm comm) {
  Workload work = {
      .pattern = spec->pattern, .comm = comm, .bytes = spec->bytes, .count = spec->count};
  MPI_Comm_rank(MPI_COMM_WORLD, &work.rank);
  work.peer = 1 - work.rank;
  work.requests = require_memory(calloc(work.count, 2 * sizeof(MPI_Request)));
  work.statuses = require_memory(calloc(work.count, 2 * sizeof(MPI_Status)));
  map_buffers(&work);
  if (work.pattern->open) work.pattern->open(&work);
  return work;
}

void workload_close(Workload* work) {
  if (work->pattern->close) work->pattern->close(work);
  unmap_buffers(work);
  free(work->statuses);
  free(work->requests);
}

void workload_free_datatype(Workload* work) { MPI_Type_free(&work->datatype); }

void workload_remap(Workload* work) {
  unmap_buffers(work);
  map_buffers(work);
}
