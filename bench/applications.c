// Two small applications, timed with their computation.
#include "patterns.h"
#include "payload.h"

// A periodic grid that is cut between the ranks, with a ghost column on each side.
enum { side = 64, width = side + 2 };
typedef struct {
  uint64_t points[2][side][width];
  uint64_t total;
} Grid;
static Grid grid;

static uint64_t sum_over_ranks(const Workload* work, uint64_t mine) {
  uint64_t sum = 0;
  MPI_Allreduce(&mine, &sum, 1, MPI_UINT64_T, MPI_SUM, work->comm);
  return sum;
}

static void stencil_open(Workload* work) {
  uint64_t sum = 0;
  for (int y = 0; y < side; ++y) {
    for (int x = 1; x <= side; ++x)
      sum += grid.points[0][y][x] = payload_word(work, work->rank, y, x);
  }
  grid.total = sum_over_ranks(work, sum);
  MPI_Type_vector(side, 1, width, MPI_UINT64_T, &work->datatype);
  MPI_Type_commit(&work->datatype);
}

// The stencil's weights add up to one, so the total changes only if a ghost is wrong.
static int stencil_step(Workload* work) {
  uint64_t(*old)[width] = grid.points[(work->step + 1) % 2];
  uint64_t(*next)[width] = grid.points[work->step % 2];
  for (int edge = 0; edge < 2; ++edge) {
    MPI_Irecv(&old[0][edge ? 0 : side + 1], 1, work->datatype, work->peer, data_tag + edge,
              work->comm, &work->requests[edge]);
    MPI_Isend(&old[0][edge ? side : 1], 1, work->datatype, work->peer, data_tag + edge, work->comm,
              &work->requests[2 + edge]);
  }
  MPI_Waitall(4, work->requests, work->statuses);
  uint64_t sum = 0;
  for (int y = 0; y < side; ++y) {
    const uint64_t *above = old[(y + side - 1) % side], *below = old[(y + 1) % side];
    for (int x = 1; x <= side; ++x) {
      sum += next[y][x] = above[x] + below[x] + old[y][x - 1] + old[y][x + 1] - 3 * old[y][x];
    }
  }
  payload_expect(work, 0, sum_over_ranks(work, sum), grid.total);
  return 1;
}

static int words_in_update(const Workload* work, int sender, int slot) {
  return (int)(payload_word(work, sender, slot, 0) % (work->bytes / sizeof(uint64_t))) + 1;
}

static bool take_update(Workload* work) {
  int found = 0;
  int words = 0;
  MPI_Status status;
  // Rounds differ in their tags, since the peer may be one ahead.
  MPI_Iprobe(MPI_ANY_SOURCE, data_tag + (int)(work->step % 2), work->comm, &found, &status);
  if (!found) return false;
  MPI_Get_count(&status, MPI_UINT64_T, &words);
  uint64_t* update = (uint64_t*)work->in;
  MPI_Recv(update, words, MPI_UINT64_T, status.MPI_SOURCE, status.MPI_TAG, work->comm, &status);
  const int slot = (int)update[0];
  payload_expect(work, slot, words, words_in_update(work, work->peer, slot));
  for (int i = 1; i < words; ++i) {
    payload_expect(work, slot, update[i], payload_word(work, work->peer, slot, i));
  }
  return true;
}

// Hoefler's non-blocking consensus: synchronous sends, probes, and a barrier once they are taken.
static int graph_step(Workload* work) {
  for (int slot = 0; slot < work->count; ++slot) {
    const int words = words_in_update(work, work->rank, slot);
    uint64_t* update = (uint64_t*)out_slot(work, slot);
    update[0] = slot;
    for (int i = 1; i < words; ++i) update[i] = payload_word(work, work->rank, slot, i);
    MPI_Issend(update, words, MPI_UINT64_T, work->peer, data_tag + (int)(work->step % 2),
               work->comm, &work->requests[slot]);
  }
  MPI_Request barrier = MPI_REQUEST_NULL;
  int taken = 0;
  for (int sent = 0, over = 0; !over;) {
    while (take_update(work)) ++taken;
    if (sent) {
      MPI_Test(&barrier, &over, MPI_STATUS_IGNORE);
    } else {
      MPI_Testall(work->count, work->requests, &sent, work->statuses);
      if (sent) MPI_Ibarrier(work->comm, &barrier);
    }
  }
  payload_expect(work, 0, taken, work->count);
  return 1;
}

const Pattern stencil_pattern = {stencil_step, stencil_open, workload_free_datatype};
const Pattern graph_pattern = {.step = graph_step};
