/* ch4's one-sided interface. Puts, gets and their completion are Candor's, and the rest is generic.
 */
#ifndef CANDOR_INLINE_RMA_H_INCLUDED
#define CANDOR_INLINE_RMA_H_INCLUDED

#define MPIDI_NM_mpi_put MPIDI_CANDOR_unused_mpi_put
#define MPIDI_NM_mpi_get MPIDI_CANDOR_unused_mpi_get
#define MPIDI_NM_mpi_rput MPIDI_CANDOR_unused_mpi_rput
#define MPIDI_NM_mpi_rget MPIDI_CANDOR_unused_mpi_rget
#define MPIDI_NM_rma_win_cmpl_hook MPIDI_CANDOR_unused_rma_win_cmpl_hook
#define MPIDI_NM_rma_win_local_cmpl_hook MPIDI_CANDOR_unused_rma_win_local_cmpl_hook
#define MPIDI_NM_rma_target_cmpl_hook MPIDI_CANDOR_unused_rma_target_cmpl_hook
#define MPIDI_NM_rma_target_local_cmpl_hook MPIDI_CANDOR_unused_rma_target_local_cmpl_hook
#include "netmod_am_fallback_rma.h"
#undef MPIDI_NM_mpi_put
#undef MPIDI_NM_mpi_get
#undef MPIDI_NM_mpi_rput
#undef MPIDI_NM_mpi_rget
#undef MPIDI_NM_rma_win_cmpl_hook
#undef MPIDI_NM_rma_win_local_cmpl_hook
#undef MPIDI_NM_rma_target_cmpl_hook
#undef MPIDI_NM_rma_target_local_cmpl_hook

MPL_STATIC_INLINE_PREFIX int MPIDI_NM_mpi_put(const void* origin_addr, MPI_Aint origin_count,
                                              MPI_Datatype origin_datatype, int target_rank,
                                              MPI_Aint target_disp, MPI_Aint target_count,
                                              MPI_Datatype target_datatype, MPIR_Win* win,
                                              MPIDI_av_entry_t* addr, MPIDI_winattr_t winattr) {
  return MPIDI_CANDOR_access(true, (void*)origin_addr, origin_count, origin_datatype, target_rank,
                             target_disp, target_count, target_datatype, win, NULL);
}

MPL_STATIC_INLINE_PREFIX int MPIDI_NM_mpi_get(void* origin_addr, MPI_Aint origin_count,
                                              MPI_Datatype origin_datatype, int target_rank,
                                              MPI_Aint target_disp, MPI_Aint target_count,
                                              MPI_Datatype target_datatype, MPIR_Win* win,
                                              MPIDI_av_entry_t* addr, MPIDI_winattr_t winattr) {
  return MPIDI_CANDOR_access(false, origin_addr, origin_count, origin_datatype, target_rank,
                             target_disp, target_count, target_datatype, win, NULL);
}

MPL_STATIC_INLINE_PREFIX int MPIDI_NM_mpi_rput(const void* origin_addr, MPI_Aint origin_count,
                                               MPI_Datatype origin_datatype, int target_rank,
                                               MPI_Aint target_disp, MPI_Aint target_count,
                                               MPI_Datatype target_datatype, MPIR_Win* win,
                                               MPIDI_av_entry_t* addr, MPIDI_winattr_t winattr,
                                               MPIR_Request** request) {
  return MPIDI_CANDOR_access(true, (void*)origin_addr, origin_count, origin_datatype, target_rank,
                             target_disp, target_count, target_datatype, win, request);
}

MPL_STATIC_INLINE_PREFIX int MPIDI_NM_mpi_rget(void* origin_addr, MPI_Aint origin_count,
                                               MPI_Datatype origin_datatype, int target_rank,
                                               MPI_Aint target_disp, MPI_Aint target_count,
                                               MPI_Datatype target_datatype, MPIR_Win* win,
                                               MPIDI_av_entry_t* addr, MPIDI_winattr_t winattr,
                                               MPIR_Request** request) {
  return MPIDI_CANDOR_access(false, origin_addr, origin_count, origin_datatype, target_rank,
                             target_disp, target_count, target_datatype, win, request);
}

MPL_STATIC_INLINE_PREFIX int MPIDI_NM_rma_win_cmpl_hook(MPIR_Win* win) {
  return MPIDI_CANDOR_complete_accesses(win, MPI_ANY_SOURCE, true);
}

MPL_STATIC_INLINE_PREFIX int MPIDI_NM_rma_win_local_cmpl_hook(MPIR_Win* win) {
  return MPIDI_CANDOR_complete_accesses(win, MPI_ANY_SOURCE, false);
}

MPL_STATIC_INLINE_PREFIX int MPIDI_NM_rma_target_cmpl_hook(int rank, MPIR_Win* win) {
  return MPIDI_CANDOR_complete_accesses(win, rank, true);
}

MPL_STATIC_INLINE_PREFIX int MPIDI_NM_rma_target_local_cmpl_hook(int rank, MPIR_Win* win) {
  return MPIDI_CANDOR_complete_accesses(win, rank, false);
}

#endif
