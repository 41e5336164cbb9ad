/* Start-up, progress and shutdown. */
#include "candor_shim.h"

struct candor_transport* MPIDI_CANDOR_transport;

static int deferred_error;
static bool world_started;
/* Sessions can initialise again, and PMI keys cannot be rewritten. */
static int generation;

int MPIDI_CANDOR_make_error(int errclass, const char* text) {
  return MPIR_Err_create_code(MPI_SUCCESS, MPIR_ERR_RECOVERABLE, __func__, __LINE__, errclass,
                              "**candor", "**candor %s", text);
}

void MPIDI_CANDOR_defer_error(int mpi_errno) {
  if (deferred_error == MPI_SUCCESS) deferred_error = mpi_errno;
}

typedef struct {
  char text[32];
} card_key_t;

static card_key_t card_key(int rank) {
  card_key_t key;
  snprintf(key.text, sizeof key.text, "candor-%d-%d", generation, rank);
  return key;
}

static void fetch_card(int peer, char card[CANDOR_CARD_SIZE]) {
  const card_key_t key = card_key(peer);
  if (MPIR_pmi_kvs_get(peer, key.text, card, CANDOR_CARD_SIZE) != MPI_SUCCESS) card[0] = '\0';
}

static int barrier_error;

static void barrier(void) { barrier_error = MPIDI_CANDOR_launcher_barrier(); }

static void abort_job(const char* why) { MPIDI_CANDOR_abort_job(1, why); }

static const struct candor_host host = {
    .fetch_card = fetch_card,
    .barrier = barrier,
    .deliver = MPIDI_CANDOR_deliver,
    .place = MPIDI_CANDOR_place,
    .placed = MPIDI_CANDOR_placed,
    .sent = MPIDI_CANDOR_sent,
    .deliver_active = MPIDI_CANDOR_deliver_active,
    .place_active = MPIDI_CANDOR_place_active,
    .placed_active = MPIDI_CANDOR_placed_active,
    .sent_active = MPIDI_CANDOR_sent_active,
    .accessed = MPIDI_CANDOR_accessed,
    .abort_job = abort_job,
    .returns_errors = MPIDI_CANDOR_returns_errors,
    .launcher_lost = MPIDI_CANDOR_launcher_lost,
    .local_moves = MPIDI_CANDOR_local_moves,
    .name_wait = MPIDI_CANDOR_name_wait,
    .name_envelope = MPIDI_CANDOR_name_envelope,
    .list_local = MPIDI_CANDOR_list_local,
};

/* MPICH would only exit this rank, and hydra can then leave the others waiting for it. */
static int check_start(const char* error) {
  if (error != NULL && MPIR_Process.size > 1) MPIR_pmi_abort(1, error);
  return MPIDI_CANDOR_check(error);
}

static int open_transport(const int* host_of_rank) {
  /* A rank that no launcher started has no name for its job. */
  char id[256];
  const char* name = MPIR_pmi_job_id();
  if (MPIR_Process.size > 1 && name != NULL) {
    snprintf(id, sizeof id, generation == 1 ? "%s" : "%s, start %d", name, generation);
  } else {
    snprintf(id, sizeof id, "process %d", (int)getpid());
  }
  const struct candor_job job = {
      .rank = MPIR_Process.rank,
      .ranks = MPIR_Process.size,
      .host_of_rank = host_of_rank,
      .uses_network = MPIR_Process.num_nodes > 1,
      .uses_shared_memory = MPIR_Process.local_size > 1,
      .threads_call_at_once = MPIR_ThreadInfo.thread_provided == MPI_THREAD_MULTIPLE,
      .id = id};
  char card[CANDOR_CARD_SIZE];
  const int mpi_errno = check_start(candor_open(&job, &host, card, &MPIDI_CANDOR_transport));
  if (mpi_errno != MPI_SUCCESS || job.ranks == 1) return mpi_errno;
  /* MPICH's next step is a PMI barrier, which publishes this. */
  const card_key_t key = card_key(job.rank);
  return MPIR_pmi_kvs_put(key.text, card);
}

int MPIDI_CANDOR_init_local(int* tag_bits) {
  *tag_bits = MPIR_TAG_BITS_DEFAULT;
  ++generation;
  const bool pretends_hosts = MPIR_CVAR_NOLOCAL || MPIR_pmi_has_local_cliques();
  if (!pretends_hosts || MPIR_Process.size == 1) return open_transport(MPIR_Process.node_map);

  /* Cores, adapters and reports are shared by the ranks of a real host. */
  void* real_hosts = NULL;
  int mpi_errno = MPIDI_CANDOR_allocate(MPIR_Process.size * sizeof(int), &real_hosts);
  if (mpi_errno == MPI_SUCCESS) mpi_errno = MPIR_pmi_build_nodemap(real_hosts, MPIR_Process.size);
  if (mpi_errno == MPI_SUCCESS) mpi_errno = open_transport(real_hosts);
  MPL_free(real_hosts);
  return mpi_errno;
}

int MPIDI_CANDOR_init_world(void) {
  world_started = true;
  return check_start(candor_start(MPIDI_CANDOR_transport));
}

int MPIDI_CANDOR_init_vcis(int num_vcis, int* num_vcis_actual) {
  *num_vcis_actual = 1;
  return MPI_SUCCESS;
}

int MPIDI_CANDOR_progress(int* made_progress) {
  const int mpi_errno = MPIDI_CANDOR_check(candor_progress(MPIDI_CANDOR_transport, made_progress));
  MPIDI_CANDOR_heed_abort();
  if (likely(deferred_error == MPI_SUCCESS)) return mpi_errno;
  const int error = deferred_error;
  deferred_error = MPI_SUCCESS;
  return error;
}

int MPIDI_CANDOR_mpi_finalize_hook(void) {
  const bool collective =
      world_started && MPIR_Process.size > 1 && !MPIR_CVAR_NO_COLLECTIVE_FINALIZE;
  const int mpi_errno = MPIDI_CANDOR_check(candor_close(MPIDI_CANDOR_transport, collective));
  MPIDI_CANDOR_transport = NULL;
  world_started = false;
  return mpi_errno != MPI_SUCCESS ? mpi_errno : barrier_error;
}
