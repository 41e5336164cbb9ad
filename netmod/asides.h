// Carries the engine's questions to the service threads of ranks that are computing.
#pragma once

#include "netmod/switchboard.h"

namespace candor {

class Asides {
 public:
  Asides(Rank& rank, engine::Engine& engine, Switchboard& switchboard)
      : rank_(rank), engine_(engine), switchboard_(switchboard) {}

  // False if too many calls are under way. One that fails leaves the question to the stream.
  bool ask(int peer, const engine::Question& question);
  void answer(connmgr::Channel& channel, const connmgr::Aside& aside);

 private:
  Rank& rank_;
  engine::Engine& engine_;
  Switchboard& switchboard_;
  std::map<uint64_t, std::unique_ptr<connmgr::Call>> calls_;  // by the question's serial
};

}  // namespace candor
