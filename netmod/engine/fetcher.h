// Brings in the payloads of announced messages: by RDMA read where both ends can register them, and
// otherwise through the stream. Whichever end cannot register says so, so neither waits in vain.
#pragma once

#include "netmod/engine/message.h"
#include "netmod/engine/packer.h"
#include "netmod/engine/slab.h"

namespace candor::engine {

class Fetcher {
 public:
  Fetcher(Slab<Message>& messages, EngineOwner& owner, Packer& packer)
      : messages_(messages), owner_(owner), packer_(packer) {}

  // The message has a place to land.
  void start(Message& message);
  void on_offer(Message& message, const Offer& offer);
  void on_read(Message& message);

  // The peer's connection has gone, and its reads with it. Transfers restart with fresh keys.
  void interrupt(Peer& peer);
  void reattach(Peer& peer);
  static bool is_transferring(const Peer& peer);

  void resume_sender(Peer& peer, const Resume& resume, uint8_t flags = 0);

 private:
  void advance(Message& message);
  void restart(Message& message);
  bool pin_next(Message& message);
  void stream_rest(Message& message);
  void retry_waiting();

  Slab<Message>& messages_;
  EngineOwner& owner_;
  Packer& packer_;
  size_t reads_running_ = 0;
  std::deque<uint64_t> waiting_for_budget_;
};

}  // namespace candor::engine
