#pragma once

#include "diag/clock.h"
#include "diag/report.h"
#include "netmod/engine/operation.h"
#include "netmod/engine/records.h"

namespace candor::engine {

// What the engine needs from the layer above.
class EngineOwner : public Warnings {
 public:
  // The first call for a peer is on the application's thread.
  virtual void call(int peer) = 0;
  // The peer's connection has failed, and another may take its place.
  virtual void replace_connection(int peer) = 0;
  // Puts the request to the peer's service thread. False if that must wait its turn.
  virtual bool call_for_key(int peer, const KeyRequest& request) = 0;
  // Nothing more can be exchanged with the peer.
  virtual void lose(int peer, const Failure& failure) = 0;
  // For operations that have no request to fail.
  virtual void fail_progress(const candor_error& error) = 0;
  virtual void set_alarm(Clock::duration delay) = 0;
  virtual void cancel_alarm() = 0;
  // Prints a failure that ends only one operation.
  virtual void print_error(const Failure& failure) = 0;
  virtual std::string describe(const Operation& operation) const = 0;

  // What a warning from the registration cache is about.
  std::optional<Operation> registering;
};

}  // namespace candor::engine
