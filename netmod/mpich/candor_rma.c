/* Windows, and contiguous puts and gets. ch4's generic code does the rest, and the epochs. */
#include "candor_shim.h"

#define WINDOW_OF(win) MPIDI_WIN(win, netmod).candor.window

/* The window's own communicator lives as long as it does. */
static uint64_t window_id(const MPIR_Win* win) { return win->comm_ptr->context_id; }

static int open_window(MPIR_Win* win) {
  MPIDI_CANDOR_LOCK();
  WINDOW_OF(win) =
      candor_open_window(MPIDI_CANDOR_transport, window_id(win), win->base, win->disp_unit);
  candor_attach(MPIDI_CANDOR_transport, WINDOW_OF(win), win->base, win->size);
  MPIDI_CANDOR_UNLOCK();
  return MPI_SUCCESS;
}

int MPIDI_CANDOR_mpi_win_create_hook(MPIR_Win* win) { return open_window(win); }
int MPIDI_CANDOR_mpi_win_allocate_hook(MPIR_Win* win) { return open_window(win); }
int MPIDI_CANDOR_mpi_win_allocate_shared_hook(MPIR_Win* win) { return open_window(win); }
int MPIDI_CANDOR_mpi_win_create_dynamic_hook(MPIR_Win* win) { return open_window(win); }

int MPIDI_CANDOR_mpi_win_free_hook(MPIR_Win* win) {
  MPIDI_CANDOR_LOCK();
  candor_close_window(MPIDI_CANDOR_transport, window_id(win));
  MPIDI_CANDOR_UNLOCK();
  return MPI_SUCCESS;
}

int MPIDI_CANDOR_mpi_win_attach_hook(MPIR_Win* win, void* base, MPI_Aint size) {
  MPIDI_CANDOR_LOCK();
  candor_attach(MPIDI_CANDOR_transport, WINDOW_OF(win), base, size);
  MPIDI_CANDOR_UNLOCK();
  return MPI_SUCCESS;
}

static int await_completion(MPIR_Win* win, int peer, enum candor_completion completion) {
  while (!candor_complete(MPIDI_CANDOR_transport, WINDOW_OF(win), peer, completion)) {
    const int mpi_errno = MPIDI_progress_test_vci(0);
    if (mpi_errno != MPI_SUCCESS) return mpi_errno;
    MPID_THREAD_CS_YIELD(GLOBAL, MPIR_THREAD_GLOBAL_ALLFUNC_MUTEX);
    MPID_THREAD_CS_YIELD(VCI, MPIDI_VCI(0).lock);
  }
  return MPI_SUCCESS;
}

int MPIDI_CANDOR_mpi_win_detach_hook(MPIR_Win* win, const void* base) {
  MPIDI_CANDOR_LOCK();
  candor_detach(MPIDI_CANDOR_transport, WINDOW_OF(win), base);
  const int mpi_errno = await_completion(win, CANDOR_ANY, CANDOR_DETACHED);
  MPIDI_CANDOR_UNLOCK();
  return mpi_errno;
}

int MPIDI_CANDOR_complete_accesses(MPIR_Win* win, int rank, bool at_target) {
  return await_completion(
      win, rank == MPI_ANY_SOURCE ? CANDOR_ANY : MPIDI_CANDOR_peer(win->comm_ptr, rank),
      at_target ? CANDOR_AT_TARGET : CANDOR_AT_ORIGIN);
}

void MPIDI_CANDOR_accessed(void* request, const struct candor_error* error) {
  MPIR_Request* access = request;
  access->status.MPI_ERROR = MPIDI_CANDOR_check_operation(error);
  MPIDI_Request_complete_fast(access);
}

static int start_access(struct candor_access* access, int rank, MPIR_Win* win,
                        MPIR_Request** request) {
  int mpi_errno = MPI_SUCCESS;
  MPIDIG_RMA_OP_CHECK_SYNC(rank, win);
  if (request != NULL) {
    MPIDI_CH4_REQUEST_CREATE(*request, MPIR_REQUEST_KIND__RMA, 0, 2);
    (*request)->u.rma.win = win;
    access->request = *request;
  }
  candor_start_access(MPIDI_CANDOR_transport, WINDOW_OF(win), access);
fn_fail:
  return mpi_errno;
}

int MPIDI_CANDOR_access(bool is_put, void* origin, MPI_Aint origin_count, MPI_Datatype origin_type,
                        int rank, MPI_Aint displacement, MPI_Aint target_count,
                        MPI_Datatype target_type, MPIR_Win* win, MPIR_Request** request) {
  const MPIDI_CANDOR_bytes_t local = MPIDI_CANDOR_bytes(origin, origin_count, origin_type);
  const MPIDI_CANDOR_bytes_t remote = MPIDI_CANDOR_bytes(NULL, target_count, target_type);
  struct candor_access access = {.peer = MPIDI_CANDOR_peer(win->comm_ptr, rank),
                                 .is_put = is_put,
                                 .local = local.start,
                                 .size = MPL_MIN(local.size, remote.size),
                                 .displacement = displacement,
                                 .offset = (intptr_t)remote.start};
  int mpi_errno = MPI_SUCCESS;
  MPIDI_CANDOR_LOCK();
  if (likely(local.contiguous && remote.contiguous && access.size != 0)) {
    mpi_errno = start_access(&access, rank, win, request);
  } else if (is_put) {
    mpi_errno = MPIDIG_do_put(origin, origin_count, origin_type, rank, displacement, target_count,
                              target_type, win, 0, request);
  } else {
    mpi_errno = MPIDIG_do_get(origin, origin_count, origin_type, rank, displacement, target_count,
                              target_type, win, 0, request);
  }
  MPIDI_CANDOR_UNLOCK();
  return mpi_errno;
}
