// The link that works everywhere. The kernel keeps what needs resending, so this keeps nothing.
#pragma once

#include <unordered_map>

#include "diag/descriptor.h"
#include "netmod/link/link.h"

namespace candor::link {

class TcpConnection final : public Connection {
 public:
  TcpConnection(Stream& stream, Descriptor socket) : stream_(stream), socket_(std::move(socket)) {}

  Thresholds thresholds() const override;
  bool flush() override;
  bool settled() override;
  void challenge() override;
  bool take_rest() override;
  std::optional<connmgr::Trouble> stop();

  int descriptor() const { return socket_.get(); }
  bool receive(std::span<std::byte> staging);

 private:
  enum class Read { nothing, some, all_that_fits };

  Read read_once(std::span<std::byte> staging);
  void break_off(const char* call, int error_number);

  Stream& stream_;
  Descriptor socket_;
  bool live_ = true;
  std::unique_ptr<connmgr::Trouble> trouble_;
};

class TcpLink final : public Link {
 public:
  Result<Connection*> adopt(Stream& stream, Descriptor socket);
  bool poll() override;
  std::optional<connmgr::Trouble> stop(Connection& connection) override;
  void dispose(Connection& stopped) override { connections_.erase(&stopped); }

 private:
  bool poll_all();

  std::unordered_map<Connection*, std::unique_ptr<TcpConnection>> connections_;
  std::vector<std::byte> staging_;
  TcpConnection* hot_ = nullptr;  // the last to have had data
  unsigned polls_ = 0;
  Descriptor epoll_;
};

}  // namespace candor::link
