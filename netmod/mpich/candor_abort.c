/* Ending a job. On MPI_Abort of a communicator other than the world, ch4 tells each member to exit.
 */
#include "candor_shim.h"

static bool told_to_exit;
static int told_exit_code;

void MPIDI_CANDOR_abort_job(int exit_code, const char* why) {
  MPIR_pmi_abort(exit_code, why);
  MPL_exit(exit_code);
}

bool MPIDI_CANDOR_returns_errors(void) {
  const MPIR_Comm* world = MPIR_Process.comm_world;
  if (world == NULL) return true;
  return world->errhandler != NULL && world->errhandler->handle != MPI_ERRORS_ARE_FATAL &&
         world->errhandler->handle != MPI_ERRORS_ABORT;
}

static int send_exit_code(int rank, MPIR_Comm* comm, const int* exit_code) {
  if (MPIDI_rank_is_local(rank, comm)) {
    return MPIDI_SHM_am_send_hdr(rank, comm, MPIDIG_COMM_ABORT, exit_code, sizeof *exit_code, 0, 0);
  }
  const struct candor_active_message message = {.peer = MPIDI_CANDOR_peer(comm, rank),
                                                .handler = MPIDIG_COMM_ABORT,
                                                .ends_burst = true,
                                                .header = exit_code,
                                                .header_size = sizeof *exit_code};
  candor_send_active(MPIDI_CANDOR_transport, &message);
  return MPI_SUCCESS;
}

/* ch4 exits after the last of these, unless it has told the other side of an intercommunicator. */
int MPIDI_CANDOR_send_abort(int rank, MPIR_Comm* comm, const int* exit_code,
                            MPIR_Request* request) {
  const bool intra = comm->comm_kind == MPIR_COMM_KIND__INTRACOMM;
  const int last = comm->remote_size - (intra && comm->rank == comm->remote_size - 1 ? 2 : 1);
  /* Only the launcher can end ranks that are computing. */
  const bool whole_job = intra && comm->local_size == MPIR_Process.size && MPIDIU_get_n_avts() == 1;
  MPIDI_CANDOR_LOCK();
  if (whole_job || send_exit_code(rank, comm, exit_code) != MPI_SUCCESS ||
      (rank == last && candor_settle(MPIDI_CANDOR_transport, intra) != NULL)) {
    MPIDI_CANDOR_abort_job(*exit_code, "a rank aborted its communicator");
  }
  const int mpi_errno = MPID_Request_complete(request);
  MPIDI_CANDOR_UNLOCK();
  return mpi_errno;
}

/* ch4's own handler would exit from inside the core, and so look like a crash to other ranks. */
static int on_abort(void* header, void* data, MPI_Aint size, uint32_t attr,
                    MPIR_Request** request) {
  told_to_exit = true;
  told_exit_code = *(const int*)header;
  return MPI_SUCCESS;
}

int MPIDI_CANDOR_post_init(void) {
  MPIDIG_global.target_msg_cbs[MPIDIG_COMM_ABORT] = on_abort;
  return MPI_SUCCESS;
}

void MPIDI_CANDOR_heed_abort(void) {
  if (likely(!told_to_exit)) return;
  candor_settle(MPIDI_CANDOR_transport, true);
  MPL_exit(told_exit_code);
}
