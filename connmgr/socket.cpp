#include "connmgr/socket.h"

#include <fmt/format.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <cstring>
#include <filesystem>

namespace candor::connmgr {
namespace {

constexpr int socket_flags = SOCK_NONBLOCK | SOCK_CLOEXEC;
constexpr int longest_backlog = 65535;  // the kernel lowers this to net.core.somaxconn

union SocketAddress {
  sockaddr any;
  sockaddr_in v4;
  sockaddr_in6 v6;
};

SocketAddress socket_address(const IpAddress& address, uint16_t port) {
  SocketAddress result{.v6 = {.sin6_family = AF_INET6, .sin6_port = htons(port)}};
  if (address.is_v4()) {
    result.v4.sin_family = AF_INET;
    std::memcpy(&result.v4.sin_addr, &address.bytes[12], sizeof result.v4.sin_addr);
  } else {
    std::memcpy(&result.v6.sin6_addr, address.bytes.data(), address.bytes.size());
  }
  return result;
}

Result<> set_option(const Descriptor& socket, int level, int option, const char* name, int value) {
  if (setsockopt(socket.get(), level, option, &value, sizeof value) == 0) return {};
  const int error = errno;
  return call_failed(Code::out_of_resources, error, fmt::format("setsockopt({}, {})", name, value));
}

// BBR is made for long paths: it paces bursts, and every ten seconds almost stops. Any other choice
// of the site's stands. Reno is the one that every user may select.
void avoid_bbr(const Descriptor& socket) {
  std::array<char, 16> name{};
  socklen_t length = name.size() - 1;
  getsockopt(socket.get(), IPPROTO_TCP, TCP_CONGESTION, name.data(), &length);
  if (!std::string_view(name.data()).starts_with("bbr")) return;
  for (const std::string_view other : {"cubic", "reno"}) {
    if (setsockopt(socket.get(), IPPROTO_TCP, TCP_CONGESTION, other.data(), other.size()) == 0)
      return;
  }
}

// Accepted sockets inherit these options from the listening one.
Result<Descriptor> open_socket(const IpAddress& address) {
  Descriptor socket(::socket(address.is_v4() ? AF_INET : AF_INET6, SOCK_STREAM | socket_flags, 0));
  if (!socket) {
    const int error = errno;
    return call_failed(Code::out_of_resources, error,
                       fmt::format("socket(AF_INET{}, SOCK_STREAM)", address.is_v4() ? "" : "6"));
  }
  CANDOR_TRY(set_option(socket, IPPROTO_TCP, TCP_NODELAY, "TCP_NODELAY", 1));
  avoid_bbr(socket);
  keep_alive(socket);
  return socket;
}

Result<ListeningSocket> listen_at(const IpAddress& address, uint16_t port) {
  auto socket = open_socket(address);
  CANDOR_TRY(socket);
  CANDOR_TRY(set_option(*socket, SOL_SOCKET, SO_REUSEADDR, "SO_REUSEADDR", port != 0 ? 1 : 0));
  if (!address.is_v4())
    CANDOR_TRY(set_option(*socket, IPPROTO_IPV6, IPV6_V6ONLY, "IPV6_V6ONLY", 0));
  SocketAddress bound = socket_address(address, port);
  socklen_t length = sizeof bound;
  const auto failed = [&](const char* call) {
    const int error = errno;
    return call_failed(Code::out_of_resources, error,
                       fmt::format("{}({} port {})", call, address.text(), port));
  };
  if (bind(socket->get(), &bound.any, length) != 0) return failed("bind");
  if (listen(socket->get(), longest_backlog) != 0) return failed("listen");
  if (getsockname(socket->get(), &bound.any, &length) != 0) return failed("getsockname");
  return ListeningSocket{std::move(*socket), ntohs(bound.v4.sin_port)};
}

Failed connect_failed(int error, const IpAddress& address, uint16_t port) {
  return call_failed(Code::peer_unreachable, error,
                     fmt::format("connect({} port {})", address.text(), port));
}

Result<size_t> transferred(ssize_t count, const char* call, size_t wanted) {
  if (count >= 0) return count;
  const int error = errno;
  if (error == EAGAIN || error == EINTR) return 0;
  return call_failed(Code::link_lost, error,
                     fmt::format("{}(control channel, {} bytes)", call, wanted));
}

}  // namespace

size_t make_room_for_sockets(size_t count) {
  rlimit limit{1024, 1024};
  getrlimit(RLIMIT_NOFILE, &limit);
  const rlim_t before = limit.rlim_cur;
  limit.rlim_cur += std::min<rlim_t>(count, limit.rlim_max - limit.rlim_cur);
  const rlim_t gained = setrlimit(RLIMIT_NOFILE, &limit) == 0 ? limit.rlim_cur - before : 0;
  // Hydra leaves each rank a descriptor for every earlier rank on its host.
  std::error_code unknown;
  const rlim_t open =
      std::distance(std::filesystem::directory_iterator("/proc/self/fd", unknown), {});
  return gained / 2 + (before - std::min(open, before)) / 4;
}

Result<ListeningSocket> listen_on(PortRange range, bool loopback_only) {
  IpAddress address = loopback_only ? IpAddress::loopback() : IpAddress{};
  if (!loopback_only && !open_socket(address)) address = *IpAddress::parse("0.0.0.0");
  if (range.low == 0) return listen_at(address, 0);
  // Two ranks that try a port at the same instant can both be refused, so one pass is not enough.
  constexpr unsigned passes = 3;
  const unsigned ports = range.high - range.low + 1;
  for (unsigned attempt = 1;; ++attempt) {
    auto listening = listen_at(address, range.low + (getpid() + attempt) % ports);
    if (listening || listening.error().error_number != EADDRINUSE) return listening;
    if (attempt < passes * ports) continue;
    listening.error().cause =
        fmt::format("every port in CANDOR_PORT_RANGE={}:{} is taken", range.low, range.high);
    listening.error().fix = "(user) widen CANDOR_PORT_RANGE: each rank on a host needs a port";
    return listening;
  }
}

void defer_accepts(const Descriptor& listening, std::chrono::seconds silence) {
  const auto seconds = static_cast<int>(silence.count());
  setsockopt(listening.get(), IPPROTO_TCP, TCP_DEFER_ACCEPT, &seconds, sizeof seconds);
}

Result<Descriptor> accept_from(const Descriptor& listening) {
  Descriptor socket(accept4(listening.get(), nullptr, nullptr, socket_flags));
  // Any other error belongs to one caller, which will call again.
  if (!socket && (errno == EMFILE || errno == ENFILE || errno == ENOMEM || errno == ENOBUFS)) {
    return call_failed(Code::out_of_resources, errno, "accept4(control port)");
  }
  return socket;
}

Result<Descriptor> start_connect(const IpAddress& address, uint16_t port) {
  auto socket = open_socket(address);
  CANDOR_TRY(socket);
  const SocketAddress target = socket_address(address, port);
  if (connect(socket->get(), &target.any, sizeof target) != 0 && errno != EINPROGRESS) {
    return connect_failed(errno, address, port);
  }
  return socket;
}

Result<> finish_connect(const Descriptor& socket, const IpAddress& address, uint16_t port) {
  int error = 0;
  socklen_t length = sizeof error;
  if (getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &error, &length) != 0) error = errno;
  if (error != 0) return connect_failed(error, address, port);
  return {};
}

void keep_alive(const Descriptor& socket, bool wanted) {
  for (const auto& [option, value] :
       {std::pair(TCP_KEEPIDLE, 10), {TCP_KEEPINTVL, 5}, {TCP_KEEPCNT, 4}}) {
    if (wanted) setsockopt(socket.get(), IPPROTO_TCP, option, &value, sizeof value);
  }
  const int on = wanted ? 1 : 0;
  setsockopt(socket.get(), SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
}

Result<size_t> send_some(const Descriptor& socket, std::string_view bytes) {
  return transferred(send(socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL), "send",
                     bytes.size());
}

Result<size_t> receive_some(const Descriptor& socket, std::span<char> space) {
  const ssize_t count = recv(socket.get(), space.data(), space.size(), 0);
  if (count == 0) {
    return fail(Code::peer_died, "recv(control channel) met the end of the stream",
                "the other end closed the connection");
  }
  return transferred(count, "recv", space.size());
}

}  // namespace candor::connmgr
