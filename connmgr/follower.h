// The answering end of a handshake. It does as the leader asks, or says why it cannot.
#pragma once

#include "connmgr/handshake.h"

namespace candor::connmgr {

class Follower final : public Handshake {
 public:
  Follower(ConnectContext& context, HandshakeOwner& owner, std::unique_ptr<Channel> channel,
           const Hello& hello)
      : Handshake(context, owner, std::move(channel), hello.from), parting_(hello.parting) {}

  void start() override;

 private:
  bool on_message(const ControlMessage& message) override;
  void on_path_failed(const Refused& refusal) override { channel_->send(refusal); }

  bool on_commit(const Commit& commit);
  void switch_over(const Commit& commit);

  bool parting_;
};

}  // namespace candor::connmgr
