// Carries the engine's key requests to the service threads of ranks that are computing.
#pragma once

#include "netmod/switchboard.h"

namespace candor {

class KeyCalls {
 public:
  KeyCalls(Rank& rank, engine::Engine& engine, Switchboard& switchboard)
      : rank_(rank), engine_(engine), switchboard_(switchboard) {}

  // False if too many calls are under way. One that fails leaves the request to the stream.
  bool ask(int peer, const engine::KeyRequest& request);
  void answer(connmgr::Channel& channel, const connmgr::KeyCall& key_call);

 private:
  Rank& rank_;
  engine::Engine& engine_;
  Switchboard& switchboard_;
  std::map<uint64_t, std::unique_ptr<connmgr::Call>> calls_;  // by the request's serial
};

}  // namespace candor
