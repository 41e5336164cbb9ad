// What all of a job's ranks said, or why they said nothing.
#pragma once

#include "connmgr/status/waits.h"

namespace candor::cli::status {

struct Silence {
  std::string host;  // an address if no rank there answered; empty if unknown
  connmgr::Process process;
  std::string reason;
};

struct Census {
  std::string job;
  std::string program;
  int ranks = 0;  // 0 if no rank answered
  connmgr::States states;
  std::map<int, Silence> silent;
};

}  // namespace candor::cli::status
