// Passes a token round all the ranks: mpicc -o ring ring.c && mpiexec -n 4 ./ring
#include <mpi.h>
#include <stdio.h>

int main(int argc, char** argv) {
  int rank = 0;
  int ranks = 0;
  int hops = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int next = (rank + 1) % ranks;
  const int previous = (rank + ranks - 1) % ranks;

  if (rank == 0) {
    const int first_hop = 1;
    MPI_Sendrecv(&first_hop, 1, MPI_INT, next, 0, &hops, 1, MPI_INT, previous, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    printf("the token went round %d ranks\n", hops);
  } else {
    MPI_Recv(&hops, 1, MPI_INT, previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    ++hops;
    MPI_Send(&hops, 1, MPI_INT, next, 0, MPI_COMM_WORLD);
  }
  MPI_Finalize();
  return 0;
}
