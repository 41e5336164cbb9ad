/* The core's counters and settings as MPI_T variables. */
#include "candor_shim.h"

#define MPIDI_CANDOR_CATEGORY "CANDOR"

static void register_counters(void) {
  _Static_assert(sizeof(unsigned long long) == sizeof(uint64_t), "MPI_T reads counts in place");
  const int flags = MPIR_T_PVAR_FLAG_READONLY | MPIR_T_PVAR_FLAG_CONTINUOUS | MPIR_T_PVAR_FLAG_SUM;
  struct candor_variable counter;
  for (size_t i = 0;; ++i) {
    const uint64_t* count = candor_counter(i, &counter);
    if (count == NULL) return;
    MPIR_T_PVAR_REGISTER_impl(MPI_T_PVAR_CLASS_COUNTER, MPI_UNSIGNED_LONG_LONG, counter.name,
                              (void*)count, 1, NULL, MPI_T_VERBOSITY_USER_BASIC,
                              MPI_T_BIND_NO_OBJECT, flags, NULL, NULL, MPIDI_CANDOR_CATEGORY,
                              counter.meaning);
  }
}

static void register_settings(void) {
  struct candor_variable setting;
  char value[PATH_MAX];
  for (size_t i = 0; candor_setting(i, &setting, value, sizeof value); ++i) {
    /* Some tools assume the length of MPICH's own strings. */
    const int capacity = MPL_MAX((int)strlen(value) + 1, MPIR_CVAR_MAX_STRLEN);
    MPIR_T_CVAR_REGISTER_impl(MPI_CHAR, setting.name, NULL, capacity, NULL,
                              MPI_T_VERBOSITY_USER_BASIC, MPI_T_BIND_NO_OBJECT,
                              MPI_T_SCOPE_READONLY, NULL, NULL, (MPIR_T_cvar_value_t){.str = value},
                              MPIDI_CANDOR_CATEGORY, setting.meaning);
  }
}

/* A program may change its environment between MPI_T_init_thread and MPI_Init. */
static void refresh_settings(void) {
  struct candor_variable setting;
  char value[PATH_MAX];
  for (size_t i = 0; candor_setting(i, &setting, value, sizeof value); ++i) {
    name2index_hash_t* entry = NULL;
    HASH_FIND_STR(cvar_hash, setting.name, entry);
    if (entry == NULL) continue;
    const cvar_table_entry_t* variable = (void*)utarray_eltptr(cvar_table, entry->idx);
    MPL_strncpy(variable->addr, value, variable->count);
  }
}

void MPIDI_CANDOR_register_variables(void) {
  /* MPICH empties its tables in the last MPI_T_finalize, or else in MPI_Finalize. */
  name2index_hash_t* category = NULL;
  HASH_FIND_STR(cat_hash, MPIDI_CANDOR_CATEGORY, category);
  if (category == NULL) {
    MPIR_T_cat_add_desc(MPIDI_CANDOR_CATEGORY, "The Candor transport");
    register_counters();
    register_settings();
  } else if (MPIDI_CANDOR_transport == NULL) {
    refresh_settings();
  }
}
