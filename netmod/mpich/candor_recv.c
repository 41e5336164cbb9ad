/* Tagged receives and probes.
 *
 * For MPI_ANY_SOURCE, ch4 first posts a receive in shared memory and gives us that request as
 * `partner`. Whichever side matches first cancels the other. */
#include "candor_shim.h"

static struct candor_envelope pattern_of(int source, int tag, const MPIR_Comm* comm, int attr) {
  return (struct candor_envelope){comm->recvcontext_id + MPIR_PT2PT_ATTR_CONTEXT_OFFSET(attr),
                                  source == MPI_ANY_SOURCE ? CANDOR_ANY : source,
                                  tag == MPI_ANY_TAG ? CANDOR_ANY : tag};
}

static int peer_of(int source, MPIR_Comm* comm) {
  return source == MPI_ANY_SOURCE ? CANDOR_ANY : MPIDI_CANDOR_peer(comm, source);
}

static MPIR_Request* create_request(MPIR_Request_kind_t kind, MPIR_Comm* comm) {
  MPIR_Request* request = NULL;
  MPIDI_CH4_REQUEST_CREATE(request, kind, 0, 2);
  request->comm = comm;
  MPIR_Comm_add_ref(comm);
  MPIDI_REQUEST_SET_LOCAL(request, 0, NULL);
  return request;
}

static void set_buffer(MPIR_Request* request, void* buf, MPI_Aint count, MPI_Datatype datatype) {
  MPIDI_CANDOR_REQUEST(request) =
      (MPIDI_CANDOR_request_t){.buffer = buf, .count = count, .datatype = datatype};
  MPIR_Datatype_add_ref_if_not_builtin(datatype);
}

static void set_status(MPI_Status* status, const struct candor_status* message, size_t size) {
  status->MPI_SOURCE = message->envelope.source;
  status->MPI_TAG = message->envelope.tag;
  MPIR_STATUS_SET_COUNT(*status, size);
}

static void note_error(MPIR_Request* request, int mpi_errno) {
  if (unlikely(mpi_errno != MPI_SUCCESS)) request->status.MPI_ERROR = mpi_errno;
}

MPIDI_CANDOR_COLD static void cancel_partner(MPIR_Request* request) {
  int cancelled = 0;
  note_error(request, MPIDI_anysrc_try_cancel_partner(request, &cancelled));
}

/* Returns the part of the user's buffer that the message fills. */
static inline MPIDI_CANDOR_bytes_t match(MPIR_Request* request,
                                         const struct candor_status* message) {
  MPIDI_CANDOR_request_t* state = &MPIDI_CANDOR_REQUEST(request);
  state->operation = NULL;
  request->status.MPI_ERROR = message->marks;
  if (unlikely(request->dev.anysrc_partner != NULL)) cancel_partner(request);
  MPIDI_CANDOR_bytes_t bytes = MPIDI_CANDOR_bytes(state->buffer, state->count, state->datatype);
  if (unlikely(message->size > bytes.size)) {
    request->status.MPI_ERROR = MPIR_Err_create_code(
        request->status.MPI_ERROR, MPIR_ERR_RECOVERABLE, __func__, __LINE__, MPI_ERR_TRUNCATE,
        "**truncate", "**truncate %d %d %d %d", message->envelope.source, message->envelope.tag,
        (int)MPL_MIN(message->size, INT_MAX), (int)MPL_MIN(bytes.size, INT_MAX));
  }
  bytes.size = MPL_MIN(bytes.size, message->size);
  set_status(&request->status, message, bytes.size);
  return bytes;
}

MPIDI_CANDOR_COLD static int unpack(MPIR_Request* request, const void* data) {
  const MPIDI_CANDOR_request_t* state = &MPIDI_CANDOR_REQUEST(request);
  const MPI_Aint size = MPIR_STATUS_GET_COUNT(request->status);
  MPI_Aint unpacked = 0;
  const int mpi_errno = MPIR_Typerep_unpack(data, size, state->buffer, state->count,
                                            state->datatype, 0, &unpacked, MPIR_TYPEREP_FLAG_NONE);
  if (mpi_errno != MPI_SUCCESS || unpacked == size) return mpi_errno;
  MPIR_STATUS_SET_COUNT(request->status, unpacked);
  return MPIR_Err_create_code(MPI_SUCCESS, MPIR_ERR_RECOVERABLE, __func__, __LINE__, MPI_ERR_TYPE,
                              "**dtypemismatch", 0);
}

static inline void complete(MPIR_Request* request) {
  const MPIDI_CANDOR_request_t* state = &MPIDI_CANDOR_REQUEST(request);
  if (state->packed != NULL) MPL_free(state->packed);
  MPIR_Datatype_release_if_not_builtin(state->datatype);
  MPIDI_anysrc_free_partner(request);
  MPIDI_Request_complete_fast(request);
}

MPIDI_CANDOR_HOT void MPIDI_CANDOR_deliver(void* request, const struct candor_status* status,
                                           const void* data) {
  MPIR_Request* receive = request;
  const MPIDI_CANDOR_bytes_t bytes = match(receive, status);
  if (unlikely(status->error != NULL)) {
    note_error(receive, MPIDI_CANDOR_check_operation(status->error));
  } else if (!bytes.contiguous) {
    const int mpi_errno =
        MPIDI_CANDOR_align(&data, bytes.size, &MPIDI_CANDOR_REQUEST(receive).packed);
    note_error(receive, mpi_errno != MPI_SUCCESS ? mpi_errno : unpack(receive, data));
  } else if (bytes.size != 0) {
    memcpy(bytes.start, data, bytes.size);
  }
  complete(receive);
}

struct candor_space MPIDI_CANDOR_place(void* request, const struct candor_status* status) {
  MPIR_Request* receive = request;
  const MPIDI_CANDOR_bytes_t bytes = match(receive, status);
  if (bytes.contiguous) return (struct candor_space){receive, bytes.start, bytes.size};
  MPIDI_CANDOR_request_t* state = &MPIDI_CANDOR_REQUEST(receive);
  state->in_blocks = MPIDI_CANDOR_has_long_blocks(state->datatype, bytes.size);
  const int mpi_errno = state->in_blocks ? MPIDI_CANDOR_list_blocks(state->buffer, state->datatype,
                                                                    bytes.size, &state->packed)
                                         : MPIDI_CANDOR_allocate(bytes.size, &state->packed);
  note_error(receive, mpi_errno);
  return (struct candor_space){receive, state->packed, mpi_errno == MPI_SUCCESS ? bytes.size : 0,
                               state->in_blocks};
}

void MPIDI_CANDOR_placed(void* request, const struct candor_status* status) {
  MPIR_Request* receive = request;
  const MPIDI_CANDOR_request_t* state = &MPIDI_CANDOR_REQUEST(receive);
  note_error(receive, MPIDI_CANDOR_check_operation(status->error));
  if (state->packed != NULL && status->error == NULL && !state->in_blocks) {
    note_error(receive, unpack(receive, state->packed));
  }
  complete(receive);
}

inline MPIR_Request* MPIDI_CANDOR_receive(const struct candor_envelope* pattern, int peer,
                                          void* buf, MPI_Aint count, MPI_Datatype datatype,
                                          MPIR_Comm* comm) {
  MPIR_Request* receive = create_request(MPIR_REQUEST_KIND__RECV, comm);
  set_buffer(receive, buf, count, datatype);
  MPIDI_CANDOR_REQUEST(receive).operation =
      candor_receive(MPIDI_CANDOR_transport, pattern, peer, receive);
  return receive;
}

MPIDI_CANDOR_HOT int MPIDI_CANDOR_irecv(void* buf, MPI_Aint count, MPI_Datatype datatype, int rank,
                                        int tag, MPIR_Comm* comm, int attr, MPIR_Request** request,
                                        MPIR_Request* partner) {
  const struct candor_envelope pattern = pattern_of(rank, tag, comm, attr);
  /* With a partner, ch4 holds the lock already. */
  if (partner == NULL) MPIDI_CANDOR_LOCK();
  MPIR_Request* receive =
      MPIDI_CANDOR_receive(&pattern, peer_of(rank, comm), buf, count, datatype, comm);
  *request = receive;
  if (partner == NULL) {
    MPIDI_CANDOR_UNLOCK();
  } else if (!MPIR_Request_is_complete(receive)) { /* else ch4 settles the partner itself */
    receive->dev.anysrc_partner = partner;
    if (MPIDI_CANDOR_REQUEST(receive).operation == NULL) cancel_partner(receive);
  }
  return MPI_SUCCESS;
}

/* The caller holds the lock. */
int MPIDI_CANDOR_cancel_recv(MPIR_Request* request) {
  MPIDI_CANDOR_request_t* state = &MPIDI_CANDOR_REQUEST(request);
  if (MPIR_Request_is_complete(request) || state->operation == NULL) return MPI_SUCCESS;
  candor_cancel(MPIDI_CANDOR_transport, state->operation);
  state->operation = NULL;
  request->dev.anysrc_partner = NULL;
  MPIR_STATUS_SET_CANCEL_BIT(request->status, TRUE);
  MPIR_STATUS_SET_COUNT(request->status, 0);
  complete(request);
  return MPI_SUCCESS;
}

int MPIDI_CANDOR_probe(int source, int tag, MPIR_Comm* comm, int attr, int* flag,
                       MPIR_Request** message, MPI_Status* status) {
  const struct candor_envelope pattern = pattern_of(source, tag, comm, attr);
  struct candor_status found_status = {.error = NULL};
  MPIDI_CANDOR_LOCK();
  struct candor_operation* found = candor_probe(
      MPIDI_CANDOR_transport, &pattern, peer_of(source, comm), message != NULL, &found_status);
  *flag = found != NULL;
  if (message != NULL) *message = NULL;
  if (found != NULL && message != NULL) {
    *message = create_request(MPIR_REQUEST_KIND__MPROBE, comm);
    MPIDI_CANDOR_REQUEST(*message).operation = found;
    set_status(&(*message)->status, &found_status, found_status.size);
  }
  MPIDI_CANDOR_UNLOCK();
  if (found != NULL && status != MPI_STATUS_IGNORE)
    set_status(status, &found_status, found_status.size);
  return found != NULL ? MPI_SUCCESS : MPIDI_CANDOR_check_operation(found_status.error);
}

int MPIDI_CANDOR_imrecv(void* buf, MPI_Aint count, MPI_Datatype datatype, MPIR_Request* message) {
  MPIDI_CANDOR_LOCK();
  struct candor_operation* taken = MPIDI_CANDOR_REQUEST(message).operation;
  set_buffer(message, buf, count, datatype);
  candor_receive_taken(MPIDI_CANDOR_transport, taken, message);
  MPIDI_CANDOR_UNLOCK();
  return MPI_SUCCESS;
}
