// The calling end of a handshake. It tries each path in turn, and decides what carries the pair.
#pragma once

#include <deque>

#include "connmgr/handshake.h"

namespace candor::connmgr {

class Leader final : public Handshake {
 public:
  struct Orders {
    bool parting = false;
    bool avoid_rdma = false;
    bool may_wait = false;  // under CANDOR_LINK=verbs, for a link that may come back
    Clock::time_point retry_before = Clock::time_point::min();  // see Verdicts::apply()
  };

  Leader(ConnectContext& context, HandshakeOwner& owner, std::unique_ptr<Channel> channel,
         Welcome welcome, Orders orders);

  void start() override;

 private:
  bool on_message(const ControlMessage& message) override;
  void on_path_failed(const Refused& refusal) override;

  void list_paths();
  void propose();
  void fall_back();
  void commit(Carrier carrier);

  Welcome welcome_;
  Orders orders_;
  std::deque<Path> paths_;
  size_t dead_paths_ = 0;
  int retries_ = 0;
  std::optional<Carrier> committing_;
};

}  // namespace candor::connmgr
