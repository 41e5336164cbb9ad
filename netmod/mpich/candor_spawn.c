/* Processes of other jobs, for MPI_Comm_spawn, MPI_Comm_connect and their kin. */
#include "candor_shim.h"

/* No communicator has this context. */
static const uint32_t greeting_context = UINT32_MAX - 1;

int MPIDI_CANDOR_get_local_upids(MPIR_Comm* comm, int** local_upid_size, char** local_upids) {
  const size_t ranks = comm->local_size;
  *local_upids = NULL;
  int mpi_errno = MPIDI_CANDOR_allocate(ranks * sizeof(int), (void**)local_upid_size);
  if (mpi_errno == MPI_SUCCESS)
    mpi_errno = MPIDI_CANDOR_allocate(ranks * CANDOR_NAME_SIZE, (void**)local_upids);
  char* name = *local_upids;
  MPIDI_CANDOR_LOCK();
  for (int rank = 0; rank < comm->local_size && mpi_errno == MPI_SUCCESS; ++rank) {
    int* size = &(*local_upid_size)[rank];
    mpi_errno = MPIDI_CANDOR_check(
        candor_name_of(MPIDI_CANDOR_transport, MPIDI_CANDOR_peer(comm, rank), name, size));
    name += *size;
  }
  MPIDI_CANDOR_UNLOCK();
  return mpi_errno;
}

/* Replaces each peer's number with its place in ch4's tables, which it is given if it has none. */
static int place_peers(uint64_t* ids, int count, int highest) {
  const int ranks = MPIR_Process.size;
  if (highest < ranks) return MPI_SUCCESS;
  uint64_t* places = MPL_calloc(highest - ranks + 1, sizeof *places, MPL_MEM_ADDRESS);
  if (places == NULL)
    return MPIDI_CANDOR_make_error(MPI_ERR_NO_MEM, "no memory for another job's ranks");
  for (int table = 1; table < MPIDIU_get_n_avts(); ++table) {
    for (int i = 0; MPIDIU_get_av_table(table) != NULL && i < MPIDIU_get_avt_size(table); ++i) {
      const int peer = MPIDIU_get_av(table, i).netmod.candor.peer;
      if (peer <= highest) places[peer - ranks] = MPIDIU_GPID_CREATE(table, i);
    }
  }
  int unplaced = 0;
  for (int i = 0; i < count; ++i) unplaced += (int)ids[i] >= ranks && places[ids[i] - ranks] == 0;
  int table = 0;
  const int mpi_errno = unplaced != 0 ? MPIDIU_new_avt(unplaced, &table) : MPI_SUCCESS;
  for (int i = 0, next = 0; i < count && mpi_errno == MPI_SUCCESS; ++i) {
    const int peer = (int)ids[i];
    if (peer < ranks) continue;
    ids[i] = places[peer - ranks];
    if (ids[i] != 0) continue;
    MPIDIU_get_av(table, next).netmod.candor.peer = peer;
    ids[i] = MPIDIU_GPID_CREATE(table, next);
    ++next;
  }
  MPL_free(places);
  return mpi_errno;
}

int MPIDI_CANDOR_upids_to_gpids(int size, int* remote_upid_size, char* remote_upids,
                                uint64_t* remote_gpids) {
  const char* error = NULL;
  int highest = 0;
  MPIDI_CANDOR_LOCK();
  for (int i = 0; i < size && error == NULL; remote_upids += remote_upid_size[i++]) {
    int peer = 0;
    error = candor_peer_named(MPIDI_CANDOR_transport, remote_upids, remote_upid_size[i], &peer);
    remote_gpids[i] = peer;
    highest = MPL_MAX(highest, peer);
  }
  MPIDI_CANDOR_UNLOCK();
  return error != NULL ? MPIDI_CANDOR_make_error(MPI_ERR_PORT, error)
                       : place_peers(remote_gpids, size, highest);
}

/* A greeting is small enough to be copied, so there is nothing to wait for. */
int MPIDI_CANDOR_dynamic_send(uint64_t remote_gpid, int tag, const void* buf, int size,
                              int timeout) {
  const int table = MPIDIU_GPID_GET_AVTID(remote_gpid);
  const int index = MPIDIU_GPID_GET_LPID(remote_gpid);
  const struct candor_message message = {.peer = MPIDI_CANDOR_peer_at(table, index),
                                         .envelope = {greeting_context, 0, tag},
                                         .blocking = true,
                                         .data = buf,
                                         .size = size};
  MPIR_Request* request = MPIDI_CANDOR_send(&message, MPIR_Process.comm_self, NULL);
  const int mpi_errno = MPIC_Wait(request);
  MPIR_Request_free(request);
  return mpi_errno;
}

int MPIDI_CANDOR_dynamic_recv(int tag, void* buf, int size, int timeout) {
  const struct candor_envelope pattern = {greeting_context, CANDOR_ANY, tag};
  const time_t deadline = time(NULL) + timeout;
  int mpi_errno = MPI_SUCCESS;
  MPIDI_CANDOR_LOCK();
  MPIR_Request* request =
      MPIDI_CANDOR_receive(&pattern, CANDOR_ANY, buf, size, MPI_BYTE, MPIR_Process.comm_self);
  while (!MPIR_Request_is_complete(request)) {
    if (mpi_errno == MPI_SUCCESS && timeout > 0 && time(NULL) > deadline) {
      mpi_errno = MPIDI_CANDOR_make_error(MPIX_ERR_TIMEOUT,
                                          "no other job met this one at the port in time");
    }
    if (mpi_errno != MPI_SUCCESS) MPIDI_CANDOR_cancel_recv(request);
    const int progress_errno = MPIDI_progress_test_vci(0);
    if (mpi_errno == MPI_SUCCESS) mpi_errno = progress_errno;
    MPID_THREAD_CS_YIELD(GLOBAL, MPIR_THREAD_GLOBAL_ALLFUNC_MUTEX);
    MPID_THREAD_CS_YIELD(VCI, MPIDI_VCI(0).lock);
  }
  MPIDI_CANDOR_UNLOCK();
  if (mpi_errno == MPI_SUCCESS && request->status.MPI_ERROR != MPI_SUCCESS) {
    mpi_errno =
        MPIDI_CANDOR_make_error(MPI_ERR_PORT, "the process that opened the port cannot be reached");
  }
  MPIR_Request_free(request);
  return mpi_errno;
}
