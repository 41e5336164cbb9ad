/* ch4's inline netmod interface. Most of MPICH includes this, so it only forwards. */
#ifndef NETMOD_INLINE_H_INCLUDED
#define NETMOD_INLINE_H_INCLUDED

#include <mpidimpl.h>

#include "candor_impl.h"
#include "candor_inline_rma.h"
#include "candor_noinline.h"
#include "netmod_am_fallback_coll.h"
#include "netmod_am_fallback_part.h"

MPL_STATIC_INLINE_PREFIX int MPIDI_NM_progress(int vci, int* made_progress) {
  return MPIDI_CANDOR_progress(made_progress);
}

MPL_STATIC_INLINE_PREFIX int MPIDI_NM_mpi_isend(const void* buf, MPI_Aint count,
                                                MPI_Datatype datatype, int rank, int tag,
                                                MPIR_Comm* comm, int attr, MPIDI_av_entry_t* addr,
                                                MPIR_Request** req_p) {
  return MPIDI_CANDOR_isend(buf, count, datatype, rank, tag, comm, attr, req_p);
}

/* The standard lets the cancellation of a send fail. */
MPL_STATIC_INLINE_PREFIX int MPIDI_NM_mpi_cancel_send(MPIR_Request* sreq) { return MPI_SUCCESS; }

MPL_STATIC_INLINE_PREFIX int MPIDI_NM_mpi_irecv(void* buf, MPI_Aint count, MPI_Datatype datatype,
                                                int rank, int tag, MPIR_Comm* comm, int attr,
                                                MPIDI_av_entry_t* addr, MPIR_Request** req_p,
                                                MPIR_Request* partner) {
  return MPIDI_CANDOR_irecv(buf, count, datatype, rank, tag, comm, attr, req_p, partner);
}

MPL_STATIC_INLINE_PREFIX int MPIDI_NM_mpi_imrecv(void* buf, MPI_Aint count, MPI_Datatype datatype,
                                                 MPIR_Request* message) {
  return MPIDI_CANDOR_imrecv(buf, count, datatype, message);
}

MPL_STATIC_INLINE_PREFIX int MPIDI_NM_mpi_cancel_recv(MPIR_Request* rreq, bool is_blocking) {
  return MPIDI_CANDOR_cancel_recv(rreq);
}

MPL_STATIC_INLINE_PREFIX int MPIDI_NM_mpi_iprobe(int source, int tag, MPIR_Comm* comm, int attr,
                                                 MPIDI_av_entry_t* addr, int* flag,
                                                 MPI_Status* status) {
  return MPIDI_CANDOR_probe(source, tag, comm, attr, flag, NULL, status);
}

MPL_STATIC_INLINE_PREFIX int MPIDI_NM_mpi_improbe(int source, int tag, MPIR_Comm* comm, int attr,
                                                  MPIDI_av_entry_t* addr, int* flag,
                                                  MPIR_Request** message_p, MPI_Status* status) {
  return MPIDI_CANDOR_probe(source, tag, comm, attr, flag, message_p, status);
}

MPL_STATIC_INLINE_PREFIX int MPIDI_NM_am_isend(int rank, MPIR_Comm* comm, int handler_id,
                                               const void* am_hdr, MPI_Aint am_hdr_sz,
                                               const void* data, MPI_Aint count,
                                               MPI_Datatype datatype, int src_vci, int dst_vci,
                                               MPIR_Request* sreq) {
  return MPIDI_CANDOR_am_send(rank, comm, handler_id, am_hdr, am_hdr_sz, data, count, datatype,
                              sreq);
}

MPL_STATIC_INLINE_PREFIX int MPIDI_NM_am_isend_reply(MPIR_Comm* comm, int src_rank, int handler_id,
                                                     const void* am_hdr, MPI_Aint am_hdr_sz,
                                                     const void* data, MPI_Aint count,
                                                     MPI_Datatype datatype, int src_vci,
                                                     int dst_vci, MPIR_Request* sreq) {
  return MPIDI_CANDOR_am_send(src_rank, comm, handler_id, am_hdr, am_hdr_sz, data, count, datatype,
                              sreq);
}

MPL_STATIC_INLINE_PREFIX int MPIDI_NM_am_send_hdr(int rank, MPIR_Comm* comm, int handler_id,
                                                  const void* am_hdr, MPI_Aint am_hdr_sz,
                                                  int src_vci, int dst_vci) {
  return MPIDI_CANDOR_am_send(rank, comm, handler_id, am_hdr, am_hdr_sz, NULL, 0, MPI_BYTE, NULL);
}

MPL_STATIC_INLINE_PREFIX int MPIDI_NM_am_send_hdr_reply(MPIR_Comm* comm, int src_rank,
                                                        int handler_id, const void* am_hdr,
                                                        MPI_Aint am_hdr_sz, int src_vci,
                                                        int dst_vci) {
  return MPIDI_CANDOR_am_send(src_rank, comm, handler_id, am_hdr, am_hdr_sz, NULL, 0, MPI_BYTE,
                              NULL);
}

MPL_STATIC_INLINE_PREFIX MPI_Aint MPIDI_NM_am_hdr_max_sz(void) {
  return MPIDI_CANDOR_am_header_limit();
}

MPL_STATIC_INLINE_PREFIX void MPIDI_NM_am_request_init(MPIR_Request* req) {}

MPL_STATIC_INLINE_PREFIX void MPIDI_NM_am_request_finalize(MPIR_Request* req) {}

/* These four serve ch4's generic point-to-point code, which never reaches this netmod. */
MPL_STATIC_INLINE_PREFIX MPI_Aint MPIDI_NM_am_eager_limit(void) { return 0; }

MPL_STATIC_INLINE_PREFIX MPI_Aint MPIDI_NM_am_eager_buf_limit(void) { return 0; }

MPL_STATIC_INLINE_PREFIX bool MPIDI_NM_am_check_eager(MPI_Aint am_hdr_sz, MPI_Aint data_sz,
                                                      const void* data, MPI_Aint count,
                                                      MPI_Datatype datatype, MPIR_Request* sreq) {
  return false;
}

MPL_STATIC_INLINE_PREFIX MPIDIG_recv_data_copy_cb MPIDI_NM_am_get_data_copy_cb(uint32_t attr) {
  return NULL;
}

MPL_STATIC_INLINE_PREFIX int MPIDI_NM_rank_is_local(int target, MPIR_Comm* comm) {
  return MPIDIU_av_is_local(MPIDIU_comm_rank_to_av(comm, target));
}

MPL_STATIC_INLINE_PREFIX int MPIDI_NM_comm_get_gpid(MPIR_Comm* comm_ptr, int idx,
                                                    uint64_t* gpid_ptr, bool is_remote) {
  int table = 0;
  int index = 0;
  if (comm_ptr->comm_kind == MPIR_COMM_KIND__INTERCOMM && !is_remote) {
    MPIDIU_comm_rank_to_pid_local(comm_ptr, idx, &index, &table);
  } else {
    MPIDIU_comm_rank_to_pid(comm_ptr, idx, &index, &table);
  }
  *gpid_ptr = MPIDIU_GPID_CREATE(table, index);
  return MPI_SUCCESS;
}

#endif
