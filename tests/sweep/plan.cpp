#include "tests/sweep/plan.h"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <span>

namespace sweep {
namespace {

struct Call {
  std::string_view name;
  int error;
  std::atomic<uint64_t> count = 0;
};

// clang-format off
constinit Call calls[] = {
    {"socket", EMFILE}, {"bind", EADDRINUSE}, {"listen", EADDRINUSE}, {"connect", ENETUNREACH},
    {"accept4", EMFILE}, {"shutdown", ENOTCONN}, {"getsockname", ENOBUFS}, {"getpeername", ENOTCONN},
    {"setsockopt", ENOPROTOOPT}, {"getsockopt", ENOPROTOOPT}, {"getifaddrs", ENOMEM},
    {"send", ECONNRESET}, {"sendto", ECONNRESET}, {"sendmsg", ECONNRESET},
    {"recv", ECONNRESET}, {"recvfrom", ECONNRESET}, {"recvmsg", ECONNRESET},
    {"epoll_create1", EMFILE}, {"epoll_ctl", ENOSPC}, {"timerfd_create", EMFILE}, {"eventfd", EMFILE},
    {"ibv_get_device_list", ENOMEM}, {"ibv_open_device", EMFILE}, {"ibv_close_device", EIO},
    {"ibv_query_device", EIO}, {"ibv_query_port", EIO}, {"ibv_query_gid", EIO},
    {"ibv_query_gid_ex", EIO}, {"ibv_query_pkey", EIO}, {"ibv_get_async_event", EIO},
    {"ibv_alloc_pd", ENOMEM}, {"ibv_dealloc_pd", EIO}, {"ibv_reg_mr", ENOMEM}, {"ibv_dereg_mr", EIO},
    {"ibv_create_comp_channel", EMFILE}, {"ibv_destroy_comp_channel", EIO}, {"ibv_get_cq_event", EIO},
    {"ibv_create_cq", ENOMEM}, {"ibv_resize_cq", ENOMEM}, {"ibv_destroy_cq", EIO},
    {"ibv_create_srq", ENOMEM}, {"ibv_modify_srq", EINVAL}, {"ibv_query_srq", EIO},
    {"ibv_destroy_srq", EIO}, {"ibv_create_qp", ENOMEM}, {"ibv_modify_qp", EINVAL},
    {"ibv_query_qp", EIO}, {"ibv_destroy_qp", EIO}, {"ibv_create_ah", EINVAL}, {"ibv_destroy_ah", EIO},
    {"ibv_post_send", ENOMEM}, {"ibv_post_recv", ENOMEM}, {"ibv_post_srq_recv", ENOMEM},
    {"ibv_poll_cq", EIO}, {"ibv_req_notify_cq", EIO}, {"large_read_key", 0}};
// clang-format on

std::string_view variable(const char* name, const char* otherwise = "") {
  const char* value = std::getenv(name);
  return value != nullptr ? value : otherwise;
}

[[noreturn]] void refuse(const char* why) {
  std::fprintf(stderr, "sweep: %s\n", why);
  _exit(125);
}

Call& call_named(std::string_view name) {
  Call* call = std::ranges::find(calls, name, &Call::name);
  if (call == std::end(calls)) refuse("no call has that name");
  return *call;
}

int positive_number(std::string_view text) {
  int number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (end != text.end() || number < 1) refuse("an occurrence or an errno is a number from 1");
  return number;
}

struct Plan {
  Plan() {
    const std::string_view wanted = variable("SWEEP_CALL");
    if (wanted.empty()) return;
    const size_t colon = wanted.find(':');
    if (colon == std::string_view::npos) refuse("SWEEP_CALL is NAME:OCCURRENCE");
    call = &call_named(wanted.substr(0, colon));
    occurrence = positive_number(wanted.substr(colon + 1));
    const std::string_view error = variable("SWEEP_ERRNO");
    if (!error.empty()) call->error = positive_number(error);
  }

  ~Plan() {
    if (list.empty()) return;
    std::ofstream file;
    for (const Call& each : calls) {
      if (each.count == 0) continue;
      if (!file.is_open()) file.open(list.data(), std::ios::app);
      file << each.name << ' ' << each.count << '\n';
    }
  }

  bool is_on = variable("SWEEP_RANK").empty() || variable("SWEEP_RANK") == variable("PMI_RANK");
  std::string_view caller = variable("SWEEP_CALLER", "libcandor.so");
  std::string_view list = variable("SWEEP_LIST");
  Call* call = nullptr;
  uint64_t occurrence = 0;
};

const Plan plan;

int holds_caller(dl_phdr_info* object, size_t /*size*/, void* caller) {
  std::string_view name = *object->dlpi_name != '\0' ? object->dlpi_name : program_invocation_name;
  name.remove_prefix(name.rfind('/') + 1);
  if (!name.starts_with(plan.caller)) return 0;
  const uintptr_t offset = reinterpret_cast<uintptr_t>(caller) - object->dlpi_addr;
  return std::ranges::any_of(std::span(object->dlpi_phdr, object->dlpi_phnum), [&](auto& segment) {
    return segment.p_type == PT_LOAD && offset - segment.p_vaddr < segment.p_memsz;
  });
}

}  // namespace

bool is_swept(const void* caller) {
  return plan.is_on && dl_iterate_phdr(holds_caller, const_cast<void*>(caller)) != 0;
}

bool fails(std::string_view name) {
  Call& call = call_named(name);
  if (++call.count != plan.occurrence || &call != plan.call) return false;
  std::fprintf(stderr, "sweep: failed %s\n", call.name.data());
  errno = call.error;
  return true;
}

Dlsym real_dlsym() {
  static constinit std::atomic<void*> found = nullptr;
  if (found == nullptr) found = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
  if (found == nullptr) refuse("this takes glibc 2.34");
  return reinterpret_cast<Dlsym>(found.load());
}

void* next_definition(const char* name) {
  // Volatile, to prevent a tail call: RTLD_NEXT is relative to the caller.
  void* volatile definition = real_dlsym()(RTLD_NEXT, name);
  return definition;
}

}  // namespace sweep
