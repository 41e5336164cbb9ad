/* Tagged sends. */
#include "candor_shim.h"

void MPIDI_CANDOR_sent(void* request, const struct candor_error* error) {
  MPIR_Request* send = request;
  send->status.MPI_ERROR = MPIDI_CANDOR_check_operation(error);
  MPL_free(MPIDI_CANDOR_REQUEST(send).packed);
  MPIDI_Request_complete_fast(send);
}

MPIDI_CANDOR_COLD static MPIR_Request* track(struct candor_operation* pending, MPIR_Comm* comm,
                                             void* packed) {
  MPIR_Request* send = NULL;
  MPIDI_CH4_REQUEST_CREATE(send, MPIR_REQUEST_KIND__SEND, 0, 2);
  send->comm = comm;
  MPIR_Comm_add_ref(comm);
  MPIDI_CANDOR_REQUEST(send).packed = packed;
  pending->request = send;
  return send;
}

inline MPIR_Request* MPIDI_CANDOR_send(const struct candor_message* message, MPIR_Comm* comm,
                                       void* packed) {
  MPIDI_CANDOR_LOCK();
  struct candor_operation* pending = candor_send(MPIDI_CANDOR_transport, message);
  if (pending == NULL && packed != NULL) MPL_free(packed);
  MPIR_Request* request = pending != NULL ? track(pending, comm, packed)
                                          : MPIR_Request_create_complete(MPIR_REQUEST_KIND__SEND);
  MPIDI_CANDOR_UNLOCK();
  return request;
}

MPIDI_CANDOR_HOT int MPIDI_CANDOR_isend(const void* buf, MPI_Aint count, MPI_Datatype datatype,
                                        int rank, int tag, MPIR_Comm* comm, int attr,
                                        MPIR_Request** request) {
  const MPIDI_CANDOR_bytes_t bytes = MPIDI_CANDOR_bytes(buf, count, datatype);
  void* packed = NULL;
  const bool in_blocks = !bytes.contiguous && MPIDI_CANDOR_has_long_blocks(datatype, bytes.size);
  const int mpi_errno = bytes.contiguous ? MPI_SUCCESS
                        : in_blocks ? MPIDI_CANDOR_list_blocks(buf, datatype, bytes.size, &packed)
                                    : MPIDI_CANDOR_pack(buf, count, datatype, bytes.size, &packed);
  const struct candor_message message = {
      .peer = MPIDI_CANDOR_peer(comm, rank),
      .envelope = {comm->context_id + MPIR_PT2PT_ATTR_CONTEXT_OFFSET(attr), comm->rank, tag},
      .marks = MPIR_PT2PT_ATTR_GET_ERRFLAG(attr), /* an error class: a collective has failed */
      .synchronous = MPIR_PT2PT_ATTR_GET_SYNCFLAG(attr),
      .blocking = (attr & MPIR_PT2PT_ATTR_BLOCKING) != 0,
      .in_blocks = in_blocks,
      .data = bytes.contiguous ? bytes.start : packed,
      .size = bytes.size};
  if (likely(mpi_errno == MPI_SUCCESS)) {
    *request = MPIDI_CANDOR_send(&message, comm, packed);
  } else {
    MPL_free(packed);
  }
  return mpi_errno;
}
