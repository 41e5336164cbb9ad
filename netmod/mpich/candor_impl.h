/* The shim's entry points behind netmod_inline.h. A change here recompiles all of MPICH. */
#ifndef CANDOR_IMPL_H_INCLUDED
#define CANDOR_IMPL_H_INCLUDED

int MPIDI_CANDOR_progress(int* made_progress);

int MPIDI_CANDOR_isend(const void* buf, MPI_Aint count, MPI_Datatype datatype, int rank, int tag,
                       MPIR_Comm* comm, int attr, MPIR_Request** request);
int MPIDI_CANDOR_irecv(void* buf, MPI_Aint count, MPI_Datatype datatype, int rank, int tag,
                       MPIR_Comm* comm, int attr, MPIR_Request** request, MPIR_Request* partner);
int MPIDI_CANDOR_imrecv(void* buf, MPI_Aint count, MPI_Datatype datatype, MPIR_Request* message);
int MPIDI_CANDOR_cancel_recv(MPIR_Request* request);
/* Also takes the message out of the queue, unless `message` is null. */
int MPIDI_CANDOR_probe(int source, int tag, MPIR_Comm* comm, int attr, int* flag,
                       MPIR_Request** message, MPI_Status* status);

/* `request` is null for a message that is only a header. */
int MPIDI_CANDOR_am_send(int rank, MPIR_Comm* comm, int handler_id, const void* header,
                         MPI_Aint header_size, const void* data, MPI_Aint count,
                         MPI_Datatype datatype, MPIR_Request* request);
MPI_Aint MPIDI_CANDOR_am_header_limit(void);

/* `request` is null unless the call is MPI_Rput or MPI_Rget. */
int MPIDI_CANDOR_access(bool is_put, void* origin, MPI_Aint origin_count, MPI_Datatype origin_type,
                        int rank, MPI_Aint displacement, MPI_Aint target_count,
                        MPI_Datatype target_type, MPIR_Win* win, MPIR_Request** request);
/* `rank` may be MPI_ANY_SOURCE, for all. The caller holds the lock. */
int MPIDI_CANDOR_complete_accesses(MPIR_Win* win, int rank, bool at_target);

/* MPI_T_init_thread and MPI_Init both call this. */
void MPIDI_CANDOR_register_variables(void);
#define MPIDI_NM_REGISTER_VARIABLES MPIDI_CANDOR_register_variables

#endif
