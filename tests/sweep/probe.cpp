// Makes one call of each sort as Candor would, and prints those that fail, with their errors.
#include <dlfcn.h>
#include <infiniband/verbs.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <cstdio>
#include <cstring>
#include <memory>

#include "diag/descriptor.h"

namespace {

bool check(const char* call, int error) {
  if (error != 0) std::printf("%s: %s\n", call, strerrorname_np(error));
  return error == 0;
}

void use_sockets() {
  int ends[2];
  if (!check("socketpair", socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0 ? errno : 0)) return;
  const candor::Descriptor one(ends[0]);
  const candor::Descriptor other(ends[1]);
  check("first send", send(one.get(), "a", 1, 0) != 1 ? errno : 0);
  check("second send", send(one.get(), "b", 1, 0) != 1 ? errno : 0);
  check("raw sendto", syscall(SYS_sendto, one.get(), "c", 1, 0, nullptr, 0) != 1 ? errno : 0);
  check("eventfd", candor::Descriptor(eventfd(0, 0)) ? 0 : errno);
}

#define FIND(name) reinterpret_cast<decltype(&(name))>(dlsym(library, #name))

template <typename T, typename Release>
std::unique_ptr<T, Release> own(const char* call, T* object, Release release) {
  check(call, object == nullptr ? errno : 0);
  return {object, release};
}

void use_verbs() {
  void* library = dlopen("libibverbs.so.1", RTLD_NOW);
  const auto list = own("list", FIND(ibv_get_device_list)(nullptr), FIND(ibv_free_device_list));
  if (!list) return;
  const auto context = own("open", FIND(ibv_open_device)(*list), FIND(ibv_close_device));
  if (!context) return;
  ibv_device_attr limits{};
  check("query", FIND(ibv_query_device)(context.get(), &limits));
  const auto domain = own("domain", FIND(ibv_alloc_pd)(context.get()), FIND(ibv_dealloc_pd));
  if (!domain) return;
  ibv_srq_init_attr sizes{.attr = {1, 1}};
  const auto queue =
      own("queue", FIND(ibv_create_srq)(domain.get(), &sizes), FIND(ibv_destroy_srq));
  if (!queue) return;
  ibv_recv_wr request{};
  ibv_recv_wr* refused = nullptr;
  const int error = ibv_post_srq_recv(queue.get(), &request, &refused);
  check(refused == &request ? "post" : "post that names no request", error);
}

}  // namespace

int main() {
  use_sockets();
  use_verbs();
}
