// A control channel: whole messages over one TCP connection, each led by half of the token.
#pragma once

#include "connmgr/card.h"
#include "connmgr/control_message.h"
#include "connmgr/event_loop.h"

namespace candor::connmgr {

class Channel {
 public:
  enum class Side { caller, callee };
  // Gets each message, or the failure that ends the channel. It may destroy the channel.
  using Handler = std::function<void(Result<ControlMessage>)>;

  Channel(EventLoop& loop, Descriptor socket, Token callee_token, Side side);
  Channel(const Channel&) = delete;

  void on_message(Handler handler);
  // A failure reaches the handler later, never from inside this call.
  void send(const ControlMessage& message);

  // Reads no more.
  void pause() { subscription_.reset(); }
  // Gives up the socket, from which nothing past the last message has been read.
  Result<Descriptor> release();

 private:
  struct Header {
    uint64_t token;
    uint64_t length;
  };

  void resume();
  void on_ready();
  Result<> write_some();
  Result<bool> read_some();
  void end_soon(const Failure& failure);

  EventLoop& loop_;
  Descriptor socket_;
  uint64_t token_out_;
  uint64_t token_in_;
  Handler handler_;
  std::string outgoing_;
  std::string incoming_;
  size_t filled_ = 0;
  bool has_header_ = false;
  std::optional<EventLoop::Ready> waiting_;
  EventLoop::Subscription subscription_;
};

}  // namespace candor::connmgr
