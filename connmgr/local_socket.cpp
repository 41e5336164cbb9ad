#include "connmgr/local_socket.h"

#include <fmt/format.h>
#include <sys/un.h>

namespace candor::connmgr {
namespace {

template <typename Call>
Result<Descriptor> open_named(const std::string& name, const char* call_name, Code code,
                              Call call) {
  Descriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!socket) return call_failed(Code::out_of_resources, errno, "socket(AF_UNIX, SOCK_STREAM)");
  sockaddr_un address{.sun_family = AF_UNIX};
  const size_t length = name.copy(&address.sun_path[1], sizeof address.sun_path - 1);
  if (call(socket.get(), reinterpret_cast<const sockaddr*>(&address),
           offsetof(sockaddr_un, sun_path) + 1 + length) == 0) {
    return socket;
  }
  const int error = errno;
  return call_failed(code, error, fmt::format("{}(@{})", call_name, name));
}

Result<ucred> other_end(const Descriptor& socket) {
  ucred other{};
  socklen_t length = sizeof other;
  if (getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &other, &length) == 0) return other;
  return call_failed(Code::peer_unreachable, errno, "getsockopt(SO_PEERCRED)");
}

bool has_same_user(const Descriptor& socket) {
  const auto other = other_end(socket);
  return other && other->uid == geteuid();
}

}  // namespace

std::string local_name(const std::string& job, int rank) {
  return fmt::format("{}{:016x}/{}", local_name_prefix, std::hash<std::string>()(job), rank);
}

Result<Descriptor> listen_locally(const std::string& name) {
  auto socket = open_named(name, "bind", Code::out_of_resources, bind);
  if (socket && listen(socket->get(), SOMAXCONN) != 0) {
    return call_failed(Code::out_of_resources, errno, "listen(local socket)");
  }
  return socket;
}

Result<Descriptor> connect_locally(const std::string& name) {
  auto socket = open_named(name, "connect", Code::peer_unreachable, connect);
  if (!socket || geteuid() == 0 || has_same_user(*socket)) return socket;
  return call_failed(Code::peer_unreachable, EPERM, fmt::format("connect(@{})", name));
}

Result<ucred> local_listener(const std::string& name) {
  return connect_locally(name).and_then(other_end);
}

bool is_trusted_caller(const Descriptor& socket) {
  const auto caller = other_end(socket);
  return caller && (caller->uid == geteuid() || caller->uid == 0);
}

}  // namespace candor::connmgr
