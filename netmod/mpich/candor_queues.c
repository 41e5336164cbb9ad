/* What is pending in MPICH's shared memory, for the core's diagnostics. */
#include "candor_shim.h"

/* A pool's slots, used or not, or null past the last. They last until MPI_Finalize. */
static void* slot_of(const MPIR_Object_alloc_t* pool, int block_length, int index) {
  if (index < pool->direct_size) return (char*)pool->direct + (size_t)index * pool->size;
  index -= pool->direct_size;
  if (pool->indirect == NULL || index / block_length >= pool->indirect_size) return NULL;
  char* block = pool->indirect[index / block_length];
  return block == NULL ? NULL : block + (size_t)(index % block_length) * pool->size;
}

static MPIR_Comm* comm_slot(int index) {
  if (index < MPIR_COMM_N_BUILTIN) return &MPIR_Comm_builtin[index];
  return slot_of(&MPIR_Comm_mem, HANDLE_NUM_INDICES, index - MPIR_COMM_N_BUILTIN);
}

/* Small collectives within a host pass flags instead of messages, so they are counted apart. */
uint64_t MPIDI_CANDOR_local_moves(void) {
  uint64_t moves = MPIDI_global.progress_events;
  const MPIR_Comm* comm = NULL;
  for (int i = 0; (comm = comm_slot(i)) != NULL; ++i) {
    moves += (unsigned)MPIDI_POSIX_COMM(comm, release_gather).num_collective_calls;
  }
  return moves;
}

struct listing {
  struct candor_pending* next;
  size_t room;
  bool racing;
  MPIR_Comm* last_comm;
};

static bool receives_on(const MPIR_Comm* comm, uint32_t context) {
  return comm != NULL && MPIR_Object_get_ref(comm) > 0 &&
         comm->recvcontext_id == (context & ~MPIR_CONTEXT_SUFFIX_MASK);
}

/* A communicator's map of ranks can be freed under a racing reader. */
static int peer_of_source(struct listing* listing, uint32_t context, int source) {
  if (source < 0) return CANDOR_ANY;
  if (context <= MPIR_CONTEXT_COLL_OFFSET) return source;
  if (listing->racing) return CANDOR_ANY;
  for (int i = 0; !receives_on(listing->last_comm, context); ++i) {
    listing->last_comm = comm_slot(i);
    if (listing->last_comm == NULL) return CANDOR_ANY;
  }
  MPIR_Comm* comm = listing->last_comm;
  return source < comm->remote_size ? MPIDI_CANDOR_peer(comm, source) : CANDOR_ANY;
}

static void add_pending(struct listing* listing, struct candor_pending pending) {
  *listing->next++ = pending;
  --listing->room;
}

/* The extension is a pool's cell as well, but a request gives it up when it completes. */
static bool has_flag(const MPIR_Request* request, uint64_t flags) {
  const MPIDIG_req_ext_t* extension = *(MPIDIG_req_ext_t* const volatile*)&request->dev.ch4.am.req;
  return extension != NULL && (extension->status & flags) != 0;
}

static void list_incoming(struct listing* listing, const MPIR_Request* request,
                          enum candor_role role) {
  const int source = MPIDIG_REQUEST(request, u.recv.source);
  const int tag = MPIDIG_REQUEST(request, u.recv.tag);
  const uint32_t context = MPIDIG_REQUEST(request, u.recv.context_id);
  /* A wildcard receive is shared with the network, so the core lists it. */
  if (source == MPI_ANY_SOURCE) return;
  struct candor_pending pending = {
      .role = role,
      .peer = peer_of_source(listing, context, source),
      .envelope = {context, source, tag == MPI_ANY_TAG ? CANDOR_ANY : tag}};
  if (role == CANDOR_UNMATCHED) {
    pending.size = MPIDIG_REQUEST(request, count);
    pending.holds_sender = has_flag(request, MPIDIG_REQ_RTS | MPIDIG_REQ_PEER_SSEND);
  }
  add_pending(listing, pending);
}

/* Even a stale link leads to a slot of the pool, but it may lead in a circle. */
static void list_queue(struct listing* listing, const MPIR_Request* request,
                       enum candor_role role) {
  for (size_t steps = listing->room; request != NULL && steps-- > 0; request = request->next) {
    list_incoming(listing, request, role);
  }
}

/* Sends and matched receives are on no queue. MPICH keeps no tag for a send, nor always a rank. */
static void list_transfers(struct listing* listing) {
  for (int i = 0; listing->room != 0; ++i) {
    MPIR_Request* request = slot_of(&MPIR_Request_mem[0], REQUEST_NUM_INDICES, i);
    if (request == NULL) return;
    if (MPIR_Object_get_ref(request) <= 0 || request->dev.type != MPIDI_REQ_TYPE_AM ||
        MPIR_cc_is_complete(&request->cc)) {
      continue;
    }
    if (request->kind == MPIR_REQUEST_KIND__SEND) {
      add_pending(listing, (struct candor_pending){.role = CANDOR_SEND, .peer = CANDOR_ANY});
    } else if (request->kind == MPIR_REQUEST_KIND__RECV && !listing->racing &&
               has_flag(request, MPIDIG_REQ_IN_PROGRESS) &&
               !has_flag(request, MPIDIG_REQ_UNEXPECTED)) {
      list_incoming(listing, request, CANDOR_RECEIVE);
    }
  }
}

size_t MPIDI_CANDOR_list_local(struct candor_pending* pending, size_t most, bool racing) {
  const size_t share = most / 3;
  struct listing listing = {.next = pending, .room = share, .racing = racing};
  list_queue(&listing, MPIDI_global.per_vci[0].posted_list, CANDOR_RECEIVE);
  listing.room = share;
  list_queue(&listing, MPIDI_global.per_vci[0].unexp_list, CANDOR_UNMATCHED);
  listing.room = share;
  list_transfers(&listing);
  return listing.next - pending;
}
