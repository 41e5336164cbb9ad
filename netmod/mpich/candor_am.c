/* Active messages, which carry ch4's accumulates, locks and partitioned operations.
 * ch4 holds the lock in all of these. */
#include "candor_shim.h"

MPI_Aint MPIDI_CANDOR_am_header_limit(void) { return CANDOR_ACTIVE_HEADER_LIMIT; }

static int release_origin(MPIR_Request* request) {
  const MPIDI_CANDOR_am_request_t* state = &MPIDI_CANDOR_AM_REQUEST(request);
  if (state->packed_out != NULL) MPL_free(state->packed_out);
  return MPIDIG_global.origin_cbs[state->handler_id](request);
}

void MPIDI_CANDOR_sent_active(void* request, const struct candor_error* error) {
  MPIDI_CANDOR_defer_error(MPIDI_CANDOR_check_operation(error));
  if (request != NULL) MPIDI_CANDOR_defer_error(release_origin(request));
}

int MPIDI_CANDOR_am_send(int rank, MPIR_Comm* comm, int handler_id, const void* header,
                         MPI_Aint header_size, const void* data, MPI_Aint count,
                         MPI_Datatype datatype, MPIR_Request* request) {
  if (unlikely(handler_id == MPIDIG_COMM_ABORT))
    return MPIDI_CANDOR_send_abort(rank, comm, header, request);
  const MPIDI_CANDOR_bytes_t bytes =
      MPIDI_CANDOR_bytes(data, count, count == 0 ? MPI_BYTE : datatype);
  void* packed = NULL;
  const int mpi_errno = bytes.contiguous
                            ? MPI_SUCCESS
                            : MPIDI_CANDOR_pack(data, count, datatype, bytes.size, &packed);
  const struct candor_active_message message = {.peer = MPIDI_CANDOR_peer(comm, rank),
                                                .handler = handler_id,
                                                .ends_burst = request == NULL,
                                                .header = header,
                                                .header_size = header_size,
                                                .data = bytes.contiguous ? bytes.start : packed,
                                                .size = bytes.size};
  if (unlikely(mpi_errno != MPI_SUCCESS)) {
    MPL_free(packed);
    return mpi_errno;
  }
  struct candor_operation* pending = candor_send_active(MPIDI_CANDOR_transport, &message);
  if (request == NULL) return MPI_SUCCESS;

  MPIDI_CANDOR_AM_REQUEST(request).packed_out = packed;
  MPIDI_CANDOR_AM_REQUEST(request).handler_id = handler_id;
  if (pending == NULL) return release_origin(request);
  pending->request = request;
  return MPI_SUCCESS;
}

static int run_handler(int handler, void* header, const void* data, size_t size,
                       MPIR_Request** request) {
  if (handler < 0 || handler >= MPIDI_AM_HANDLERS_MAX || !MPIDIG_global.target_msg_cbs[handler]) {
    return MPIDI_CANDOR_make_error(MPI_ERR_INTERN, "an active message names no handler");
  }
  const uint32_t attr = request != NULL ? MPIDIG_AM_ATTR__IS_ASYNC : 0;
  return MPIDIG_global.target_msg_cbs[handler](header, (void*)data, (MPI_Aint)size, attr, request);
}

void MPIDI_CANDOR_deliver_active(int handler, void* header, const void* data, size_t size) {
  void* copy = NULL;
  int mpi_errno = MPIDI_CANDOR_align(&data, size, &copy);
  if (likely(mpi_errno == MPI_SUCCESS)) mpi_errno = run_handler(handler, header, data, size, NULL);
  MPIDI_CANDOR_defer_error(mpi_errno);
  if (copy != NULL) MPL_free(copy);
}

struct candor_space MPIDI_CANDOR_place_active(int handler, void* header, size_t size) {
  MPIR_Request* request = NULL;
  MPIDI_CANDOR_defer_error(run_handler(handler, header, NULL, size, &request));
  if (request == NULL) return (struct candor_space){NULL, NULL, 0};

  void* buffer = NULL;
  MPI_Aint capacity = 0;
  MPI_Aint expected = 0;
  bool contiguous = false;
  MPIDIG_get_recv_buffer(&buffer, &capacity, &contiguous, &expected, request);
  void** packed = &MPIDI_CANDOR_AM_REQUEST(request).packed_in;
  *packed = NULL;
  if (contiguous) return (struct candor_space){request, buffer, capacity};
  MPIDI_CANDOR_defer_error(MPIDI_CANDOR_allocate(size, packed));
  return (struct candor_space){request, *packed, *packed != NULL ? size : 0};
}

void MPIDI_CANDOR_placed_active(void* request, const struct candor_status* status) {
  MPIR_Request* receive = request;
  MPIDI_CANDOR_defer_error(MPIDI_CANDOR_check_operation(status->error));
  if (receive == NULL) return;
  void* packed = MPIDI_CANDOR_AM_REQUEST(receive).packed_in;
  if (packed != NULL) {
    MPIDIG_recv_copy(packed, receive);
    MPL_free(packed);
  } else {
    MPIDIG_recv_done((MPI_Aint)status->size, receive);
  }
  MPIDI_CANDOR_defer_error(MPIDIG_REQUEST(receive, req->target_cmpl_cb)(receive));
}
