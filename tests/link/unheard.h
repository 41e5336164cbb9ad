// EngineOwner for an engine that is driven alone.
#pragma once

#include "netmod/engine/peer.h"

namespace candor::link {

struct Unheard final : engine::EngineOwner {
  void warn(const Failure& /*failure*/, const std::string& /*now*/) override {}
  void call(int /*peer*/) override {}
  void replace_connection(int /*peer*/) override {}
  bool call_for_key(int /*peer*/, const engine::KeyRequest& /*request*/) override { return true; }
  void lose(int /*peer*/, const Failure& /*failure*/) override {}
  void fail_progress(const candor_error& /*error*/) override {}
  void set_alarm(Clock::duration /*delay*/) override { alarm_is_set = true; }
  void cancel_alarm() override { alarm_is_set = false; }
  void print_error(const Failure& /*failure*/) override {}
  std::string describe(const engine::Operation& /*operation*/) const override { return ""; }

  bool alarm_is_set = false;
};

}  // namespace candor::link
