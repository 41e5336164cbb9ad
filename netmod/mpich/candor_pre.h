/* What Candor stores inside MPICH's objects. A change here recompiles all of MPICH. */
#ifndef CANDOR_PRE_H_INCLUDED
#define CANDOR_PRE_H_INCLUDED

struct candor_operation;
struct candor_window;

typedef struct {
  struct candor_operation* operation; /* a posted receive or probed message, else null */
  void* packed;                       /* the contiguous copy of non-contiguous data */
  void* buffer;
  MPI_Aint count;
  MPI_Datatype datatype;
  bool in_blocks; /* `packed` lists the blocks, and is no copy */
} MPIDI_CANDOR_request_t;

/* One request can both send an operation and receive its reply, in either order. */
typedef struct {
  void* packed_out;
  void* packed_in;
  int handler_id;
} MPIDI_CANDOR_am_request_t;

typedef struct {
  int peer; /* set only for a process of another job */
} MPIDI_CANDOR_addr_t;

typedef struct {
  struct candor_window* window;
} MPIDI_CANDOR_win_t;

typedef struct {
  char unused;
} MPIDI_CANDOR_nothing_t;

typedef MPIDI_CANDOR_nothing_t MPIDI_CANDOR_comm_t;
typedef MPIDI_CANDOR_nothing_t MPIDI_CANDOR_dt_t;
typedef MPIDI_CANDOR_nothing_t MPIDI_CANDOR_op_t;
typedef MPIDI_CANDOR_nothing_t MPIDI_CANDOR_part_t;

#endif
