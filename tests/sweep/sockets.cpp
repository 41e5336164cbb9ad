// Stands between the library under test and libc.
#include <ifaddrs.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdarg>

#include "tests/sweep/plan.h"

namespace {

// Without a guarded static, whose lock may itself call syscall().
template <auto function>
auto hidden_by(const char* name) {
  static constinit std::atomic<void*> definition = nullptr;
  if (definition == nullptr) definition = sweep::next_definition(name);
  return reinterpret_cast<decltype(function)>(definition.load());
}

const char* name_of_system_call(long number) {
  switch (number) {
    case SYS_sendto: return "sendto";
    case SYS_sendmsg: return "sendmsg";
    case SYS_recvfrom: return "recvfrom";
    case SYS_recvmsg: return "recvmsg";
    default: return nullptr;
  }
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
#define SWEEP(type, name, parameters, ...)                                              \
  extern "C" [[gnu::visibility("default")]] type name parameters {                      \
    if (sweep::is_swept(__builtin_return_address(0)) && sweep::fails(#name)) return -1; \
    return hidden_by<name>(#name)(__VA_ARGS__);                                         \
  }
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
SWEEP(int, socket, (int a, int b, int c), a, b, c)
SWEEP(int, bind, (int a, const sockaddr* b, socklen_t c), a, b, c)
SWEEP(int, listen, (int a, int b), a, b)
SWEEP(int, connect, (int a, const sockaddr* b, socklen_t c), a, b, c)
SWEEP(int, accept4, (int a, sockaddr* b, socklen_t* c, int d), a, b, c, d)
SWEEP(int, shutdown, (int a, int b), a, b)
SWEEP(int, getsockname, (int a, sockaddr* b, socklen_t* c), a, b, c)
SWEEP(int, getpeername, (int a, sockaddr* b, socklen_t* c), a, b, c)
SWEEP(int, setsockopt, (int a, int b, int c, const void* d, socklen_t e), a, b, c, d, e)
SWEEP(int, getsockopt, (int a, int b, int c, void* d, socklen_t* e), a, b, c, d, e)
SWEEP(int, getifaddrs, (ifaddrs** a), a)
SWEEP(ssize_t, send, (int a, const void* b, size_t c, int d), a, b, c, d)
SWEEP(ssize_t, sendto, (int a, const void* b, size_t c, int d, const sockaddr* e, socklen_t f), a, b, c, d, e, f)
SWEEP(ssize_t, sendmsg, (int a, const msghdr* b, int c), a, b, c)
SWEEP(ssize_t, recv, (int a, void* b, size_t c, int d), a, b, c, d)
SWEEP(ssize_t, recvfrom, (int a, void* b, size_t c, int d, sockaddr* e, socklen_t* f), a, b, c, d, e, f)
SWEEP(ssize_t, recvmsg, (int a, msghdr* b, int c), a, b, c)
SWEEP(int, epoll_create1, (int a), a)
SWEEP(int, epoll_ctl, (int a, int b, int c, epoll_event* d), a, b, c, d)
SWEEP(int, timerfd_create, (int a, int b), a, b)
SWEEP(int, eventfd, (unsigned a, int b), a, b)
// clang-format on

extern "C" [[gnu::visibility("default")]] long syscall(long number, ...) {
  const char* name = name_of_system_call(number);
  if (name != nullptr && sweep::is_swept(__builtin_return_address(0)) && sweep::fails(name)) {
    return -1;
  }
  // As libc does, pass on six arguments however many there are.
  std::array<long, 6> words{};
  va_list arguments;
  va_start(arguments, number);
  for (long& word : words) word = va_arg(arguments, long);
  va_end(arguments);
  return hidden_by<syscall>("syscall")(number, words[0], words[1], words[2], words[3], words[4],
                                       words[5]);
}
