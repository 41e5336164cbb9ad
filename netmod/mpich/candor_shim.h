/* What the shim's own files share. The rest of MPICH does not include this. */
#ifndef CANDOR_SHIM_H_INCLUDED
#define CANDOR_SHIM_H_INCLUDED

#include <mpidimpl.h>

#include "candor.h"

#define MPIDI_CANDOR_REQUEST(request) ((request)->dev.ch4.netmod.candor)
#define MPIDI_CANDOR_AM_REQUEST(request) ((request)->dev.ch4.am.netmod_am.candor)

/* Besides MPICH's own state, this lock keeps the core to one caller at a time. */
#define MPIDI_CANDOR_LOCK() MPID_THREAD_CS_ENTER(VCI, MPIDI_VCI(0).lock)
#define MPIDI_CANDOR_UNLOCK() MPID_THREAD_CS_EXIT(VCI, MPIDI_VCI(0).lock)

/* A function on the path of every message has all that it calls inlined, except what is cold. */
#define MPIDI_CANDOR_HOT __attribute__((flatten))
#define MPIDI_CANDOR_COLD __attribute__((noinline))

extern struct candor_transport* MPIDI_CANDOR_transport;

MPIDI_CANDOR_COLD int MPIDI_CANDOR_make_error(int errclass, const char* text);
/* For a callback that has no request to fail: the next progress call returns the error. */
void MPIDI_CANDOR_defer_error(int mpi_errno);

static inline int MPIDI_CANDOR_check(const char* error) {
  return likely(error == NULL) ? MPI_SUCCESS : MPIDI_CANDOR_make_error(MPI_ERR_OTHER, error);
}

static inline int MPIDI_CANDOR_check_operation(const struct candor_error* error) {
  if (likely(error == NULL)) return MPI_SUCCESS;
  return MPIDI_CANDOR_make_error(error->kind == CANDOR_BUFFER_FAULT ? MPI_ERR_BUFFER
                                 : error->kind == CANDOR_PEER_DIED  ? MPI_ERR_PROC_ABORTED
                                                                    : MPI_ERR_OTHER,
                                 error->text);
}

static inline int MPIDI_CANDOR_peer_at(int table, int index) {
  return likely(table == 0) ? index : MPIDIU_get_av(table, index).netmod.candor.peer;
}

static inline int MPIDI_CANDOR_peer(MPIR_Comm* comm, int rank) {
  int table = 0;
  int peer = 0;
  MPIDIU_comm_rank_to_pid(comm, rank, &peer, &table);
  return MPIDI_CANDOR_peer_at(table, peer);
}

/* Whether the launcher knows that `peer` has died; false under one that cannot say. It is a round
 * trip to mpiexec, so ask seldom, with the lock held. */
bool MPIDI_CANDOR_launcher_lost(int peer);
/* PMI's barrier, for another thread. Until it returns, the launcher cannot say. */
int MPIDI_CANDOR_launcher_barrier(void);

/* A user's buffer as the core needs it: contiguous bytes. */
typedef struct {
  void* start;
  size_t size;
  bool contiguous;
} MPIDI_CANDOR_bytes_t;

static inline MPIDI_CANDOR_bytes_t MPIDI_CANDOR_bytes(const void* buffer, MPI_Aint count,
                                                      MPI_Datatype datatype) {
  int contiguous = 0;
  size_t size = 0;
  MPI_Aint true_lb = 0;
  MPIDI_Datatype_check_contig_size_lb(datatype, count, contiguous, size, true_lb);
  return (MPIDI_CANDOR_bytes_t){MPIR_get_contig_ptr(buffer, true_lb), size,
                                contiguous || size == 0};
}

/* `*memory` is for MPL_free. */
int MPIDI_CANDOR_allocate(size_t size, void** memory);
MPIDI_CANDOR_COLD int MPIDI_CANDOR_pack(const void* buffer, MPI_Aint count, MPI_Datatype datatype,
                                        size_t size, void** packed);
/* Whether this much of a non-contiguous buffer is better moved block by block than copied. */
bool MPIDI_CANDOR_has_long_blocks(MPI_Datatype datatype, size_t size);
MPIDI_CANDOR_COLD int MPIDI_CANDOR_list_blocks(const void* buffer, MPI_Datatype datatype,
                                               size_t size, void** list);
/* Yaksa reads whole elements. If `*data` is not aligned for them, it is moved to `*copy`. */
MPIDI_CANDOR_COLD int MPIDI_CANDOR_align(const void** data, size_t size, void** copy);

/* Frees `packed` when the send is over. */
MPIR_Request* MPIDI_CANDOR_send(const struct candor_message* message, MPIR_Comm* comm,
                                void* packed);
/* The caller holds the lock. */
MPIR_Request* MPIDI_CANDOR_receive(const struct candor_envelope* pattern, int peer, void* buf,
                                   MPI_Aint count, MPI_Datatype datatype, MPIR_Comm* comm);

/* The members of struct candor_host. */
void MPIDI_CANDOR_deliver(void* request, const struct candor_status* status, const void* data);
struct candor_space MPIDI_CANDOR_place(void* request, const struct candor_status* status);
void MPIDI_CANDOR_placed(void* request, const struct candor_status* status);
void MPIDI_CANDOR_sent(void* request, const struct candor_error* error);
void MPIDI_CANDOR_deliver_active(int handler, void* header, const void* data, size_t size);
struct candor_space MPIDI_CANDOR_place_active(int handler, void* header, size_t size);
void MPIDI_CANDOR_placed_active(void* request, const struct candor_status* status);
void MPIDI_CANDOR_sent_active(void* request, const struct candor_error* error);

void MPIDI_CANDOR_accessed(void* request, const struct candor_error* error);

void MPIDI_CANDOR_abort_job(int exit_code, const char* why);
/* In place of MPIDI_CANDOR_am_send, for the message of MPI_Abort. */
int MPIDI_CANDOR_send_abort(int rank, MPIR_Comm* comm, const int* exit_code, MPIR_Request* request);
/* Ends this rank if such a message has come. */
void MPIDI_CANDOR_heed_abort(void);

bool MPIDI_CANDOR_returns_errors(void);
uint64_t MPIDI_CANDOR_local_moves(void);
const char* MPIDI_CANDOR_name_wait(const void* function);
void MPIDI_CANDOR_name_envelope(const struct candor_envelope* envelope, char* text, size_t size);
size_t MPIDI_CANDOR_list_local(struct candor_pending* pending, size_t most, bool racing);

#endif
