// libibverbs, loaded at run time so that one install also serves hosts that lack it.
#pragma once

#include <infiniband/verbs.h>

#include <memory>

#include "diag/failure.h"

// clang-format off
#define CANDOR_VERBS_FUNCTIONS(X)                                                                \
  X(ibv_get_device_list) X(ibv_free_device_list) X(ibv_open_device) X(ibv_close_device)          \
  X(ibv_query_device) X(ibv_query_port) X(_ibv_query_gid_ex) X(ibv_query_pkey)                   \
  X(ibv_alloc_pd) X(ibv_dealloc_pd) X(ibv_reg_mr) X(ibv_dereg_mr)                                \
  X(ibv_create_cq) X(ibv_destroy_cq) X(ibv_create_srq) X(ibv_destroy_srq)                        \
  X(ibv_create_qp) X(ibv_modify_qp) X(ibv_destroy_qp)                                            \
  X(ibv_get_async_event) X(ibv_ack_async_event) X(ibv_fork_init)                                 \
  X(ibv_event_type_str) X(ibv_wc_status_str) X(ibv_port_state_str)
// clang-format on

// The header wraps these two in macros that would link to the library.
#undef ibv_query_port
#undef ibv_reg_mr

namespace candor::verbs {

struct Library {
#define CANDOR_DECLARE(name) decltype(&::name) name;  // NOLINT(bugprone-macro-parentheses)
  CANDOR_VERBS_FUNCTIONS(CANDOR_DECLARE)
#undef CANDOR_DECLARE
};

// Must succeed before anything else in this folder is used.
Result<> load_library();
const Library& library();

// What happens to registered pages in the child of a fork.
enum class ForkSafety { pages_copied, pages_withheld, unknown };
ForkSafety fork_safety();

template <auto release>
struct Release {
  template <typename T>
  void operator()(T* object) const {
    (library().*release)(object);
  }
};

template <typename T, auto release>
using Owned = std::unique_ptr<T, Release<release>>;

}  // namespace candor::verbs
