/* The boundary between Candor's C++ core and the C shim inside MPICH.
 *
 * The shim makes one call at a time. The core calls back only from inside those calls, on the
 * caller's thread, and a callback may send. A function that returns a string returns null on
 * success, and otherwise the summary of a report that has already been printed.
 * Running out of memory ends the job. */
#ifndef CANDOR_H_INCLUDED
#define CANDOR_H_INCLUDED

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

enum {
  CANDOR_ANY = -1, /* a wildcard source or tag */
  CANDOR_CARD_SIZE = 200,
  CANDOR_NAME_SIZE = 112, /* in hexadecimal, it fits the name of an MPI port */
  CANDOR_ACTIVE_HEADER_LIMIT = 1024,
  CANDOR_LEAST_IN_BLOCKS = 128 << 10, /* a shorter message must be contiguous */
};

struct candor_transport;
struct candor_window;

struct candor_envelope {
  uint32_t context;
  int32_t source; /* a rank in the communicator, where a `peer` is a rank in the job */
  int32_t tag;
};

/* Why one operation failed. */
struct candor_error {
  enum { CANDOR_BUFFER_FAULT, CANDOR_PEER_DIED, CANDOR_PEER_LOST } kind;
  const char* text;
};

struct candor_status {
  struct candor_envelope envelope;
  uint8_t marks; /* the sender's, passed on unread */
  size_t size;   /* as sent, which may be more than fits */
  const struct candor_error* error;
};

/* A send in progress, a posted receive, or a message taken by a probe. */
struct candor_operation {
  void* request;
};

/* Where a payload is to land. What does not fit is dropped. */
struct candor_space {
  void* request;
  void* buffer;
  size_t capacity;
  bool in_blocks; /* `buffer` is an array of struct iovec, which lasts until `placed` */
};

enum candor_role { CANDOR_SEND, CANDOR_RECEIVE, CANDOR_UNMATCHED };

struct candor_pending {
  enum candor_role role;
  int peer;
  struct candor_envelope envelope;
  size_t size;
  bool holds_sender; /* an unmatched message whose send cannot finish until it is matched */
};

struct candor_host {
  /* Leaves `card` empty on failure. */
  void (*fetch_card)(int peer, char card[CANDOR_CARD_SIZE]);
  /* Returns when every rank has called it. The one exception to the rule above: it runs on a
   * thread of its own, while no other callback that needs PMI can. */
  void (*barrier)(void);

  /* A receive has matched: either `deliver`, with the payload in hand, or `place` and later
   * `placed`. `data` may be misaligned. */
  void (*deliver)(void* request, const struct candor_status* status, const void* data);
  struct candor_space (*place)(void* request, const struct candor_status* status);
  void (*placed)(void* request, const struct candor_status* status);
  void (*sent)(void* request, const struct candor_error* error);

  /* The same for active messages, whose handlers run in the order of sending. */
  void (*deliver_active)(int handler, void* header, const void* data, size_t size);
  struct candor_space (*place_active)(int handler, void* header, size_t size);
  void (*placed_active)(void* request, const struct candor_status* status);
  /* `request` is null if the core itself lent the data. */
  void (*sent_active)(void* request, const struct candor_error* error);
  /* A put or get that has a request is complete at the origin. */
  void (*accessed)(void* request, const struct candor_error* error);

  void (*abort_job)(const char* why);
  /* Whether the program has asked for errors to be returned to it. */
  bool (*returns_errors)(void);
  /* Whether the launcher knows that this rank has died. */
  bool (*launcher_lost)(int peer);
  /* Grows whenever shared memory delivers anything. */
  uint64_t (*local_moves)(void);
  /* The MPI call that a function of MPICH's serves, where the stack cannot show it; else null. */
  const char* (*name_wait)(const void* function);

  /* The last two may be called on any thread. They change nothing and take no lock. */
  /* Writes the like of "tag 7, MPI_COMM_WORLD". */
  void (*name_envelope)(const struct candor_envelope* envelope, char* text, size_t size);
  /* Lists what is pending in shared memory, and returns how many it wrote. With `racing`, MPICH may
   * be at work on another thread, so the list can be wrong, and its peers may be unknown. Of a
   * send, only the role is known. */
  size_t (*list_local)(struct candor_pending* pending, size_t most, bool racing);
};

struct candor_job {
  int rank;
  int ranks;
  const int* host_of_rank; /* equal for ranks on one machine; read only during candor_open */
  bool uses_network;       /* false if shared memory carries every message */
  bool uses_shared_memory;
  bool threads_call_at_once;
  const char* id; /* the same for all ranks, and unlike any other job's */
};

struct candor_message {
  int peer;
  struct candor_envelope envelope;
  uint8_t marks;
  bool synchronous;
  bool blocking;  /* the caller waits at once, so its waiting does not end a burst */
  bool in_blocks; /* `data` is an array of struct iovec, which lasts as long as the send */
  const void* data;
  size_t size;
};

struct candor_active_message {
  int peer;
  int handler;
  bool ends_burst;    /* leave now, with whatever is packed before it */
  const void* header; /* copied before the call returns */
  size_t header_size;
  const void* data;
  size_t size;
};

/* A put or get of contiguous bytes, at the target's base + displacement * unit + offset. */
struct candor_access {
  int peer;
  bool is_put;
  void* local;
  size_t size; /* not 0 */
  int64_t displacement;
  int64_t offset;
  void* request; /* or null */
};

enum candor_completion { CANDOR_AT_ORIGIN, CANDOR_AT_TARGET, CANDOR_DETACHED };

/* Writes the card that every other rank must be able to fetch by the time of candor_start. */
const char* candor_open(const struct candor_job* job, const struct candor_host* host,
                        char card[CANDOR_CARD_SIZE], struct candor_transport** transport);
const char* candor_start(struct candor_transport* transport);
/* Delivers what is still on its way, meets the other ranks if `collective`, and frees all. */
const char* candor_close(struct candor_transport* transport, bool collective);

/* Waits a few seconds at most for what was sent to be safely on its way. A rank that is `leaving`
 * tells its peers that its end is no accident, and may then only exit. */
const char* candor_settle(struct candor_transport* transport, bool leaving);

const char* candor_progress(struct candor_transport* transport, int* made_progress);

/* These return null if the data may be reused already. Otherwise the caller sets `request`,
 * which a later candor_progress passes to `sent` or `sent_active`. */
struct candor_operation* candor_send(struct candor_transport* transport,
                                     const struct candor_message* message);
struct candor_operation* candor_send_active(struct candor_transport* transport,
                                            const struct candor_active_message* message);

/* `peer` is the job's rank for the pattern's source, or CANDOR_ANY.
 * Returns null if a message matched at once, and otherwise what is valid until one does. */
struct candor_operation* candor_receive(struct candor_transport* transport,
                                        const struct candor_envelope* pattern, int peer,
                                        void* request);
void candor_cancel(struct candor_transport* transport, struct candor_operation* posted);

/* Returns null if no message matches; `status->error` is then set if none ever will.
 * With `take`, the message is kept for candor_receive_taken. */
struct candor_operation* candor_probe(struct candor_transport* transport,
                                      const struct candor_envelope* pattern, int peer, bool take,
                                      struct candor_status* status);
void candor_receive_taken(struct candor_transport* transport, struct candor_operation* taken,
                          void* request);

/* `id` is the same on all of the window's ranks. Only what is attached can be reached. */
struct candor_window* candor_open_window(struct candor_transport* transport, uint64_t id,
                                         const void* base, uint64_t unit);
void candor_close_window(struct candor_transport* transport, uint64_t id);
void candor_attach(struct candor_transport* transport, struct candor_window* window,
                   const void* start, size_t size);
/* It is over at the completion CANDOR_DETACHED. */
void candor_detach(struct candor_transport* transport, struct candor_window* window,
                   const void* start);
void candor_start_access(struct candor_transport* transport, struct candor_window* window,
                         const struct candor_access* access);
/* Call it, and candor_progress, until it returns true. `peer` may be CANDOR_ANY. */
bool candor_complete(struct candor_transport* transport, struct candor_window* window, int peer,
                     enum candor_completion completion);

/* A name lets a process of another job call the peer. Such processes are peers too, numbered on
 * from the job's ranks. Either function opens this rank to other jobs. */
const char* candor_name_of(struct candor_transport* transport, int peer,
                           char name[CANDOR_NAME_SIZE], int* size);
const char* candor_peer_named(struct candor_transport* transport, const char* name, int size,
                              int* peer);

/* The tables behind MPI_T, which need no transport. Their strings last as long as the process. */
struct candor_variable {
  const char* name;
  const char* meaning;
};

/* Where the count is kept, or null past the last counter. */
const uint64_t* candor_counter(size_t index, struct candor_variable* variable);
/* Copies what fits of the value that candor_open would use now. False past the last setting. */
bool candor_setting(size_t index, struct candor_variable* variable, char* value, size_t capacity);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
