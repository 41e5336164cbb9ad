#include "verbs/library.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <sys/utsname.h>

#include <cstring>

namespace candor::verbs {
namespace {

constexpr const char* file_name = "libibverbs.so.1";
Library loaded;
ForkSafety fork_safety_found = ForkSafety::unknown;

Failed unusable(const std::string& call, std::string cause) {
  Failed failed = fail(Code::no_rdma, fmt::format("{}: {}", call, dlerror()), std::move(cause));
  failed.value().fix = "(administrator) install rdma-core 32 or later on the compute nodes";
  return failed;
}

template <typename Function>
Result<> resolve(void* handle, const char* name, Function& into) {
  into = reinterpret_cast<Function>(dlsym(handle, name));
  if (into == nullptr) return unusable(fmt::format("dlsym({})", name), "libibverbs is too old");
  return {};
}

// Before Linux 5.9, a fork can move the parent's pinned pages, the adapter's own queues among them.
// The library's cure splits every mapping that is registered in part, so it is only for need.
ForkSafety guard_against_fork(void* handle) {
  constexpr int enabled = 1;
  constexpr int unneeded = 2;
  // rdma-core has this only from version 35.
  const auto query = reinterpret_cast<int (*)()>(dlsym(handle, "ibv_is_fork_initialized"));
  const int status = query != nullptr ? query() : 0;
  if (status == enabled) return ForkSafety::pages_withheld;
  utsname system{};
  uname(&system);
  if (status == unneeded || strverscmp(system.release, "5.9") >= 0) return ForkSafety::pages_copied;
  return loaded.ibv_fork_init() == 0 ? ForkSafety::pages_withheld : ForkSafety::unknown;
}

}  // namespace

Result<> load_library() {
  // Never closed: providers register handlers that would outlive it.
  void* handle = dlopen(file_name, RTLD_NOW);
  if (handle == nullptr) {
    return unusable(fmt::format("dlopen({})", file_name), "libibverbs is not installed");
  }
#define CANDOR_RESOLVE(name) CANDOR_TRY(resolve(handle, #name, loaded.name));
  CANDOR_VERBS_FUNCTIONS(CANDOR_RESOLVE)
#undef CANDOR_RESOLVE
  fork_safety_found = guard_against_fork(handle);
  return {};
}

const Library& library() { return loaded; }

ForkSafety fork_safety() { return fork_safety_found; }

}  // namespace candor::verbs
