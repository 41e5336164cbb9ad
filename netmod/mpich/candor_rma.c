/* Windows, puts and gets. */
#include "candor_shim.h"

int MPIDI_CANDOR_access(bool is_put, void* origin, MPI_Aint origin_count, MPI_Datatype origin_type,
                        int rank, MPI_Aint displacement, MPI_Aint target_count,
                        MPI_Datatype target_type, MPIR_Win* win, MPIR_Request** request) {
  MPIDI_CANDOR_LOCK();
  const int mpi_errno = is_put
                            ? MPIDIG_do_put(origin, origin_count, origin_type, rank, displacement,
                                            target_count, target_type, win, 0, request)
                            : MPIDIG_do_get(origin, origin_count, origin_type, rank, displacement,
                                            target_count, target_type, win, 0, request);
  MPIDI_CANDOR_UNLOCK();
  return mpi_errno;
}

int MPIDI_CANDOR_complete_accesses(MPIR_Win* win, int rank, bool at_target) { return MPI_SUCCESS; }
