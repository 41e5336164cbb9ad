#include "netmod/link/tcp_link.h"

#include <fmt/format.h>
#include <linux/sockios.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "connmgr/socket.h"
#include "netmod/link/guarded_copy.h"

namespace candor::link {
namespace {

constexpr size_t staging_size = large_buffer;
constexpr size_t most_parts_per_send = 256;
constexpr int most_reads_per_poll = 16;
constexpr unsigned hot_polls_per_full_poll = 8;

iovec part_of(Bytes bytes) { return {const_cast<std::byte*>(bytes.data()), bytes.size()}; }

// glibc's wrappers make these calls cancellation points, which costs two atomic operations each.
ssize_t send_parts(int socket, std::span<iovec> parts) {
  if (parts.size() == 1) {
    return syscall(SYS_sendto, socket, parts[0].iov_base, parts[0].iov_len, MSG_NOSIGNAL, nullptr,
                   0);
  }
  const msghdr message{.msg_iov = parts.data(), .msg_iovlen = parts.size()};
  return syscall(SYS_sendmsg, socket, &message, MSG_NOSIGNAL);
}

ssize_t receive_parts(int socket, std::span<std::byte> first, std::span<std::byte> second) {
  if (first.empty())
    return syscall(SYS_recvfrom, socket, second.data(), second.size(), 0, nullptr, nullptr);
  std::array parts{part_of(first), part_of(second)};
  msghdr message{.msg_iov = parts.data(), .msg_iovlen = parts.size()};
  return syscall(SYS_recvmsg, socket, &message, 0);
}

Result<> enroll(const Descriptor& epoll, TcpConnection& connection) {
  epoll_event event{.events = EPOLLIN, .data = {.ptr = &connection}};
  const int socket = connection.descriptor();
  if (epoll_ctl(epoll.get(), EPOLL_CTL_ADD, socket, &event) == 0) return {};
  const int error = errno;
  return call_failed(Code::out_of_resources, error, fmt::format("epoll_ctl(ADD, {})", socket));
}

}  // namespace

Thresholds TcpConnection::thresholds() const {
  return {.copy = large_buffer,
          .eager = longest_eager,
          .bypass = size_t{8} << 10,
          .batch = size_t{60} << 10};
}

bool TcpConnection::flush() {
  Outbox& outbox = stream_.outbox;
  while (live_ && outbox.unsent() != 0) {
    // One loan at a time, so that EFAULT says which has gone.
    std::array<iovec, most_parts_per_send> parts;
    size_t count = 0;
    std::optional<uint64_t> loan;
    uint64_t end = outbox.sent();
    while (count < parts.size() && end < outbox.end()) {
      const auto [bytes, lent] = outbox.piece_at(end);
      if (lent && loan) break;
      if (lent) loan = end;
      end += bytes.list(parts, count);
    }
    const ssize_t sent = send_parts(socket_.get(), std::span(parts).first(count));
    if (sent >= 0) {
      outbox.mark_sent(sent);
      stream_.release(outbox.sent());
      if (outbox.sent() < end) return false;
    } else if (errno == EAGAIN || errno == EINTR) {
      return false;
    } else if (errno == EFAULT && loan) {
      stream_.loan_vanished(outbox.spoil(*loan));
    } else {
      break_off("send", errno);
    }
  }
  return true;
}

// Closing a socket that has unread data resets it, and drops whatever it has not yet sent.
bool TcpConnection::settled() {
  int queued = 0;
  return live_ && stream_.outbox.unsent() == 0 &&
         (ioctl(socket_.get(), SIOCOUTQNSD, &queued) != 0 || queued == 0);
}

void TcpConnection::challenge() { connmgr::keep_alive(socket_); }

// The kernel goes on delivering what it has taken. If this fails, the peer finds bytes missing.
std::optional<connmgr::Trouble> TcpConnection::stop() {
  live_ = false;
  shutdown(socket_.get(), SHUT_WR);
  take_rest();
  return trouble_ ? std::optional(*trouble_) : std::nullopt;
}

bool TcpConnection::take_rest() {
  std::vector<std::byte> space(staging_size);
  ssize_t count = 0;
  while ((count = receive_parts(socket_.get(), {}, space)) > 0) {
    stream_.received += count;
    stream_.keep(Bytes(space).first(count));
  }
  return count < 0 && (errno == EAGAIN || errno == EINTR);
}

bool TcpConnection::receive(std::span<std::byte> staging) {
  for (int reads = 0; reads < most_reads_per_poll; ++reads) {
    const Read read = live_ ? read_once(staging) : Read::nothing;
    if (read != Read::all_that_fits) return reads > 0 || read == Read::some;
  }
  return true;
}

TcpConnection::Read TcpConnection::read_once(std::span<std::byte> staging) {
  const auto [direct, look_ahead] = stream_.landing();
  staging = staging.first(std::min(staging.size(), look_ahead));

  const ssize_t count = receive_parts(socket_.get(), direct, staging);
  if (count <= 0) {
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) [[likely]]
      return Read::nothing;
    if (count < 0 && errno == EFAULT && !direct.empty()) {
      stream_.landing_vanished();
      return Read::all_that_fits;
    }
    break_off("recv", count == 0 ? 0 : errno);
    return Read::some;
  }
  const size_t placed = std::min<size_t>(count, direct.size());
  const size_t staged = count - placed;
  stream_.received += count;
  if (placed != 0) stream_.landed(placed);
  if (staged != 0) stream_.consume(staging.first(staged));
  return staged == staging.size() ? Read::all_that_fits : Read::some;
}

void TcpConnection::break_off(const char* call, int error_number) {
  const std::string text = fmt::format("{}(socket {})", call, socket_.get());
  live_ = false;
  // A peer that closes the stream has died or is replacing it, and calling it will tell which.
  const Failure failure = error_number == 0
                              ? Failure{Code::link_lost, text + " met the end of the stream"}
                              : call_failed(Code::link_lost, error_number, text).value();
  trouble_ = std::make_unique<connmgr::Trouble>(connmgr::Trouble{failure, error_number != 0});
  stream_.broke(failure);
}

Result<Connection*> TcpLink::adopt(Stream& stream, Descriptor socket) {
  staging_.resize(staging_size);
  auto connection = std::make_unique<TcpConnection>(stream, std::move(socket));
  // A lone socket is polled directly, and spared the cost that epoll adds to each arrival.
  if (hot_ != nullptr && !epoll_) {
    Descriptor epoll(epoll_create1(EPOLL_CLOEXEC));
    if (!epoll) return call_failed(Code::out_of_resources, errno, "epoll_create1()");
    CANDOR_TRY(enroll(epoll, *hot_));
    epoll_ = std::move(epoll);
  }
  if (epoll_) CANDOR_TRY(enroll(epoll_, *connection));
  hot_ = connection.get();
  connections_[hot_] = std::move(connection);
  return hot_;
}

// Closing is not enough for epoll while a child of fork() has the socket too.
std::optional<connmgr::Trouble> TcpLink::stop(Connection& connection) {
  TcpConnection& stopping = *connections_.at(&connection);
  if (epoll_) epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, stopping.descriptor(), nullptr);
  if (hot_ == &stopping) hot_ = nullptr;
  return stopping.stop();
}

bool TcpLink::poll() {
  const bool received = hot_ != nullptr && hot_->receive(staging_);
  if (!epoll_ || (received && ++polls_ % hot_polls_per_full_poll != 0)) return received;
  return (!connections_.empty() && poll_all()) || received;
}

bool TcpLink::poll_all() {
  std::array<epoll_event, 32> events;
  const int count = epoll_wait(epoll_.get(), events.data(), events.size(), 0);
  bool received = false;
  for (int i = 0; i < count; ++i) {
    auto* connection = static_cast<TcpConnection*>(events[i].data.ptr);
    if (!connection->receive(staging_)) continue;
    received = true;
    hot_ = connection;
  }
  return received;
}

}  // namespace candor::link
