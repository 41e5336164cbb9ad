#include "crowd.h"

#include <unistd.h>

#include "workload.h"

enum { first_bystander = 2, short_nap = 1000, long_nap = 100000 };

// With naps, since a rank that spins would take a core from those that are timed.
static void await_word_from(int rank, int nap) {
  MPI_Request request;
  MPI_Irecv(NULL, 0, MPI_BYTE, rank, control_tag, MPI_COMM_WORLD, &request);
  for (int done = 0; !done; usleep(nap)) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
}

void crowd_stand_by(void) {
  for (int rank = 0; rank < first_bystander; ++rank) {
    await_word_from(rank, short_nap);
    MPI_Send(NULL, 0, MPI_BYTE, rank, control_tag, MPI_COMM_WORLD);
  }
  await_word_from(leader, long_nap);
}

void crowd_greet(int ranks) {
  for (int rank = first_bystander; rank < ranks; ++rank) {
    MPI_Sendrecv(NULL, 0, MPI_BYTE, rank, control_tag, NULL, 0, MPI_BYTE, rank, control_tag,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
}

void crowd_dismiss(int ranks) {
  for (int rank = first_bystander; rank < ranks; ++rank) {
    MPI_Send(NULL, 0, MPI_BYTE, rank, control_tag, MPI_COMM_WORLD);
  }
}
