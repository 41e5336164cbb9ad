/* What the launcher knows about other ranks. */
#include <pthread.h>

#include "candor_shim.h"

/* PMI has one socket, so a question asked during a barrier could be given the barrier's answer. */
static pthread_mutex_t pmi_socket = PTHREAD_MUTEX_INITIALIZER;

int MPIDI_CANDOR_launcher_barrier(void) {
  pthread_mutex_lock(&pmi_socket);
  const int mpi_errno = MPIR_pmi_barrier();
  pthread_mutex_unlock(&pmi_socket);
  return mpi_errno;
}

/* `list` is like "3,0,12". */
static bool lists_rank(const char* list, int rank) {
  for (char* end = NULL;; list = end + 1) {
    const long listed = strtol(list, &end, 10);
    if (end != list && listed == rank) return true;
    if (*end != ',') return false;
  }
}

bool MPIDI_CANDOR_launcher_lost(int peer) {
  /* A PMIx server may wait for a key that it lacks. */
  if (MPIR_CVAR_PMI_VERSION == MPIR_CVAR_PMI_VERSION_x) return false;
  if (pthread_mutex_trylock(&pmi_socket) != 0) return false;
  /* Hydra's proxies cache no key that starts with PMI_. */
  char* dead = MPIR_pmi_get_jobattr("PMI_dead_processes");
  pthread_mutex_unlock(&pmi_socket);
  const bool lost = dead != NULL && lists_rank(dead, peer);
  MPL_free(dead);
  return lost;
}
