// Stands between the library under test and any libibverbs. That library finds verbs calls with
// dlsym, which here hands out wrappers, and in the contexts that it opens.
#include <dlfcn.h>
#include <infiniband/verbs.h>

#include <algorithm>
#include <cerrno>
#include <tuple>

#include "tests/sweep/plan.h"

#undef ibv_query_port
#undef ibv_reg_mr

namespace {

template <size_t size>
struct Name {
  constexpr Name(const char (&given)[size]) { std::copy_n(given, size, text); }
  char text[size]{};
};

// What a call that does not return a pointer returns on failure.
enum class Failure { error_number, minus_one, error_number_and_request };

template <Name name, Failure failure = Failure::error_number, typename Result,
          typename... Arguments>
auto wrapped(Result (*function)(Arguments...)) -> Result (*)(Arguments...) {
  static Result (*real)(Arguments...);
  real = function;
  return [](Arguments... arguments) -> Result {
    if (!sweep::fails(name.text)) return real(arguments...);
    if constexpr (failure == Failure::error_number_and_request) {
      const auto [queue, first, refused] = std::tuple(arguments...);
      *refused = first;
    }
    if constexpr (std::is_pointer_v<Result>) {
      return nullptr;
    } else {
      return failure == Failure::minus_one ? -1 : errno;
    }
  };
}

decltype(&ibv_open_device) real_open_device;

decltype(ibv_context_ops::post_send) real_post_send;

// Here it is the target's adapter that fails the request, since its key is changed on the way.
int post_send(ibv_qp* pair, ibv_send_wr* first, ibv_send_wr** refused) {
  for (ibv_send_wr* request = first; request != nullptr; request = request->next) {
    if (request->opcode == IBV_WR_RDMA_READ && request->sg_list->length >= 65536 &&
        sweep::fails("large_read_key")) {
      request->wr.rdma.rkey ^= 0x55;
    }
  }
  return real_post_send(pair, first, refused);
}

// All of a process's devices must have one provider, since each wrapper knows one function.
ibv_context* open_device(ibv_device* device) {
  ibv_context* context = real_open_device(device);
  if (context == nullptr) return nullptr;
  constexpr Failure post = Failure::error_number_and_request;
  ibv_context_ops& ops = context->ops;
  real_post_send = ops.post_send;
  ops.post_send = wrapped<"ibv_post_send", post>(post_send);
  ops.post_recv = wrapped<"ibv_post_recv", post>(ops.post_recv);
  ops.post_srq_recv = wrapped<"ibv_post_srq_recv", post>(ops.post_srq_recv);
  ops.poll_cq = wrapped<"ibv_poll_cq", Failure::minus_one>(ops.poll_cq);
  ops.req_notify_cq = wrapped<"ibv_req_notify_cq">(ops.req_notify_cq);
  return context;
}

#define WRAP_AS(symbol, name, failure)                                       \
  if (wanted == #symbol) {                                                   \
    const auto function = reinterpret_cast<decltype(&::symbol)>(definition); \
    return reinterpret_cast<void*>(wrapped<name, failure>(function));        \
  }
#define WRAP(symbol) WRAP_AS(symbol, #symbol, Failure::error_number)
#define WRAP_NEGATIVE(symbol) WRAP_AS(symbol, #symbol, Failure::minus_one)

void* wrapper_for(std::string_view wanted, void* definition) {
  if (definition == nullptr) return nullptr;
  if (wanted == "ibv_open_device") {
    real_open_device = reinterpret_cast<decltype(real_open_device)>(definition);
    return reinterpret_cast<void*>(wrapped<"ibv_open_device">(open_device));
  }
  // clang-format off
  WRAP(ibv_get_device_list) WRAP_NEGATIVE(ibv_close_device) WRAP_NEGATIVE(ibv_get_async_event)
  WRAP(ibv_query_device) WRAP(ibv_query_port) WRAP_NEGATIVE(ibv_query_gid) WRAP_NEGATIVE(ibv_query_pkey)
  WRAP_AS(_ibv_query_gid_ex, "ibv_query_gid_ex", Failure::error_number)
  WRAP(ibv_alloc_pd) WRAP(ibv_dealloc_pd) WRAP(ibv_reg_mr) WRAP(ibv_dereg_mr)
  WRAP(ibv_create_comp_channel) WRAP(ibv_destroy_comp_channel) WRAP_NEGATIVE(ibv_get_cq_event)
  WRAP(ibv_create_cq) WRAP(ibv_resize_cq) WRAP(ibv_destroy_cq)
  WRAP(ibv_create_srq) WRAP(ibv_modify_srq) WRAP(ibv_query_srq) WRAP(ibv_destroy_srq)
  WRAP(ibv_create_qp) WRAP(ibv_modify_qp) WRAP(ibv_query_qp) WRAP(ibv_destroy_qp)
  WRAP(ibv_create_ah) WRAP(ibv_destroy_ah)
      // clang-format on
      return definition;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] void* dlsym(void* handle, const char* name) {
  if (sweep::is_swept(__builtin_return_address(0))) {
    return wrapper_for(name, sweep::real_dlsym()(handle, name));
  }
  // A tail call, so that RTLD_NEXT stays relative to the caller.
  return sweep::real_dlsym()(handle, name);
}
