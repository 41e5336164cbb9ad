/* MPI's names for calls and envelopes, for the core's diagnostics. */
#include "candor_shim.h"

/* The public functions of these jump to nameless ones, and so leave no frame. */
const char* MPIDI_CANDOR_name_wait(const void* function) {
  if (function == (const void*)MPIR_Waitall) return "MPI_Waitall";
  if (function == (const void*)MPIR_Waitany) return "MPI_Waitany";
  if (function == (const void*)MPIR_Waitsome) return "MPI_Waitsome";
  return NULL;
}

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
