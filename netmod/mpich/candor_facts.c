/* What the core's diagnostics ask about MPICH. */
#include "candor_shim.h"

bool MPIDI_CANDOR_returns_errors(void) {
  const MPIR_Comm* world = MPIR_Process.comm_world;
  if (world == NULL) return true;
  return world->errhandler != NULL && world->errhandler->handle != MPI_ERRORS_ARE_FATAL &&
         world->errhandler->handle != MPI_ERRORS_ABORT;
}

uint64_t MPIDI_CANDOR_local_moves(void) { return MPIDI_global.progress_events; }

/* MPICH builds some collectives out of others, so this may name a part of the user's. */
static const char* collective_name(int tag) {
  static const char* const names[] = {
      [MPIR_BARRIER_TAG] = "MPI_Barrier",
      [MPIR_BCAST_TAG] = "MPI_Bcast",
      [MPIR_GATHER_TAG] = "MPI_Gather",
      [MPIR_GATHERV_TAG] = "MPI_Gatherv",
      [MPIR_SCATTER_TAG] = "MPI_Scatter",
      [MPIR_SCATTERV_TAG] = "MPI_Scatterv",
      [MPIR_ALLGATHER_TAG] = "MPI_Allgather",
      [MPIR_ALLGATHERV_TAG] = "MPI_Allgatherv",
      [MPIR_ALLTOALL_TAG] = "MPI_Alltoall",
      [MPIR_ALLTOALLV_TAG] = "MPI_Alltoallv",
      [MPIR_ALLTOALLW_TAG] = "MPI_Alltoallw",
      [MPIR_REDUCE_TAG] = "MPI_Reduce",
      [MPIR_ALLREDUCE_TAG] = "MPI_Allreduce",
      [MPIR_REDUCE_SCATTER_TAG] = "MPI_Reduce_scatter",
      [MPIR_REDUCE_SCATTER_BLOCK_TAG] = "MPI_Reduce_scatter_block",
      [MPIR_SCAN_TAG] = "MPI_Scan",
      [MPIR_EXSCAN_TAG] = "MPI_Exscan",
  };
  const bool named = tag >= 0 && tag < (int)(sizeof names / sizeof *names) && names[tag] != NULL;
  return named ? names[tag] : "a collective";
}

void MPIDI_CANDOR_name_envelope(const struct candor_envelope* envelope, char* text, size_t size) {
  const unsigned number = envelope->context >> MPIR_CONTEXT_PREFIX_SHIFT;
  char comm[32];
  if (number < 2) {
    snprintf(comm, sizeof comm, number == 0 ? "MPI_COMM_WORLD" : "MPI_COMM_SELF");
  } else {
    snprintf(comm, sizeof comm, "communicator %u", number);
  }
  if ((envelope->context & MPIR_CONTEXT_SUFFIX_MASK) == MPIR_CONTEXT_COLL_OFFSET) {
    snprintf(text, size, "in %s on %s", collective_name(envelope->tag), comm);
  } else if (envelope->tag == CANDOR_ANY) {
    snprintf(text, size, "any tag, %s", comm);
  } else {
    snprintf(text, size, "tag %d, %s", envelope->tag, comm);
  }
}

struct listing {
  struct candor_pending* next;
  struct candor_pending* end;
  bool racing;
};

/* A communicator's map of ranks can be freed under a racing reader. */
static int listed_peer(const struct listing* listing, MPIR_Comm* comm, uint32_t context, int rank) {
  if (rank < 0) return CANDOR_ANY;
  if (context <= MPIR_CONTEXT_COLL_OFFSET) return rank;
  return listing->racing || comm == NULL ? CANDOR_ANY : MPIDI_CANDOR_peer(comm, rank);
}

/* Requests come from pools that last until MPI_Finalize, so even a stale link is safe to follow. */
static void list_queue(struct listing* listing, const MPIR_Request* request, enum candor_role role,
                       size_t most) {
  for (; request != NULL && most-- > 0 && listing->next != listing->end; request = request->next) {
    const int source = MPIDIG_REQUEST(request, u.recv.source);
    const int tag = MPIDIG_REQUEST(request, u.recv.tag);
    const uint32_t context = MPIDIG_REQUEST(request, u.recv.context_id);
    /* A wildcard receive that the network shares is listed by the core. */
    if (role == CANDOR_RECEIVE && source == MPI_ANY_SOURCE) continue;
    *listing->next++ = (struct candor_pending){
        role,
        listed_peer(listing, role == CANDOR_RECEIVE ? request->comm : NULL, context, source),
        {context, source, tag == MPI_ANY_TAG ? CANDOR_ANY : tag},
        role == CANDOR_UNMATCHED ? MPIDIG_REQUEST(request, count) : 0};
  }
}

size_t MPIDI_CANDOR_list_local(struct candor_pending* pending, size_t most, bool racing) {
  struct listing listing = {pending, pending + most, racing};
  list_queue(&listing, MPIDI_global.per_vci[0].posted_list, CANDOR_RECEIVE, most / 2);
  list_queue(&listing, MPIDI_global.per_vci[0].unexp_list, CANDOR_UNMATCHED, most / 2);
  return listing.next - pending;
}
