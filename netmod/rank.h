// What every part of a rank's transport knows, and the little that all of them share.
#pragma once

#include "connmgr/call.h"
#include "connmgr/relatives.h"
#include "diag/log.h"
#include "netmod/engine/operation.h"

namespace candor {

struct Rank {
  Rank(const candor_job& facts, const candor_host& callbacks, LoadedSettings loaded);

  bool is_on_one_host() const { return std::ssize(relatives.host_mates) == self.ranks; }
  // Only on the application's thread.
  Result<connmgr::Card> fetch_card(int peer) const;

  connmgr::Pending as_pending(const engine::Operation& operation) const;
  std::string describe(const engine::Operation& operation) const;

  const candor_host host;
  LoadedSettings settings;
  const Log log;
  const std::string job;
  const bool uses_network;
  const bool uses_shared_memory;
  const bool threads_call_at_once;
  const connmgr::Relatives relatives;
  bool meets_other_jobs = false;
  connmgr::Self self;
  connmgr::CoreLock lock;
  std::unique_ptr<connmgr::EventLoop> loop;
};

}  // namespace candor
