// The control port. Callers that show the token are passed on; strangers are dropped.
#pragma once

#include <list>

#include "connmgr/channel.h"

namespace candor::connmgr {

class Listener {
 public:
  using OnCall = std::function<void(std::unique_ptr<Channel>, const ControlMessage& first)>;
  using OnShortage = std::function<void(const Failure&)>;

  using Admits = bool (*)(const Descriptor& caller);

  // `admits` may be null.
  Listener(EventLoop& loop, Token token, Admits admits, OnCall on_call, OnShortage on_shortage)
      : loop_(loop),
        token_(token),
        admits_(admits),
        on_call_(std::move(on_call)),
        on_shortage_(std::move(on_shortage)) {}

  Result<> start(Descriptor listening);

  // Keeps the channel until the caller has read a long answer, and hung up.
  void answer(std::unique_ptr<Channel> channel, const ControlMessage& message);

 private:
  struct Unknown {
    std::unique_ptr<Channel> channel;
    EventLoop::Subscription deadline;
  };

  Result<> watch();
  void pause(const Failure& shortage);
  void accept();
  void hold(std::unique_ptr<Channel> channel, bool expects_call);

  EventLoop& loop_;
  Token token_;
  Admits admits_;
  OnCall on_call_;
  OnShortage on_shortage_;
  Descriptor socket_;
  EventLoop::Subscription watch_;
  int pauses_ = 0;
  std::list<Unknown> unknown_;  // oldest first
};

}  // namespace candor::connmgr
