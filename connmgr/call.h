// Gets one message to a rank and its answer back, trying each of its addresses in turn.
#pragma once

#include "connmgr/channel.h"

namespace candor::connmgr {

// What every part of the control plane knows about this rank.
struct Self {
  Identity identity() const { return {job, rank}; }

  int rank = 0;
  int ranks = 0;
  std::string host;
  uint64_t job = 0;
  Card card;
  std::vector<Interface> interfaces;
};

// Between one and two times `delay`, so that ranks that failed together do not retry together.
Clock::duration with_jitter(Clock::duration delay);

// Turns a failed call into the finding that the rank has died.
Failure peer_died(int peer, const std::string& evidence, Failure failure);

class Call {
 public:
  struct Answer {
    std::unique_ptr<Channel> channel;
    ControlMessage message;
    IpAddress address;
  };
  // Runs once, never from inside the constructor. It may destroy the call.
  using Handler = std::function<void(Result<Answer>)>;

  // Each of the `rounds` tries every address, and waits twice as long as the last. A failure
  // has the errno of the best address.
  Call(EventLoop& loop, const Self& self, const Card& callee, ControlMessage message, int rounds,
       Handler handler);
  Call(const Call&) = delete;

 private:
  void try_address();
  void on_connected();
  void address_failed(const Failure& failure);
  void give_up();

  EventLoop& loop_;
  Card callee_;
  ControlMessage message_;
  int rounds_;
  Handler handler_;
  int round_ = 0;
  std::vector<Failure> failures_;  // one for each address tried in this round
  Descriptor socket_;
  std::unique_ptr<Channel> channel_;
  EventLoop::Subscription watch_;
  EventLoop::Subscription timer_;
};

}  // namespace candor::connmgr
