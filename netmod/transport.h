// One rank's transport: owns all of its parts, starts them, drives them and shuts them down.
#pragma once

#include "connmgr/listener.h"
#include "netmod/idler.h"
#include "netmod/key_calls.h"
#include "netmod/status/liveness_check.h"
#include "netmod/status/stall_detector.h"

namespace candor {

class Transport final : private engine::EngineOwner {
 public:
  // The functions that return a string follow candor.h.
  Transport(const candor_job& job, const candor_host& host, LoadedSettings settings);
  ~Transport() override;

  const char* open(std::string& card);
  const char* start();
  const char* close(bool collective);
  const char* settle(bool leaving);
  const char* name_of(int peer, std::string& name);
  const char* peer_named(std::string_view name, int& peer);

  // Runs `work` on the engine, under the core lock.
  template <typename Work>
  auto with_engine(Work work) {
    const connmgr::CoreLock::Application guard(rank_.lock);
    return work(engine_);
  }

  const char* progress(bool& progressed) {
    const char* error = poll(progressed);
    idler_.after_poll(progressed);
    return error;
  }

 private:
  Result<> open_parts();
  Result<> open_control_port(bool loopback_only);
  void assemble(bool with_network);
  Result<> open_to_other_jobs();
  Result<connmgr::Card> card_for_other_jobs(int peer);
  const char* refuse(const Failure& failure);
  void meet_relatives();
  void on_call(std::unique_ptr<connmgr::Channel> channel, const connmgr::ControlMessage& first);
  void on_alarm();

  const char* poll(bool& progressed) {
    const connmgr::CoreLock::Application guard(rank_.lock);
    progressed = engine_.progress();
    const bool waiting = monitor_.after_poll(progressed);
    return waiting || losses_.needs_attention() || reporter_.has_error() ? attend(waiting)
                                                                         : nullptr;
  }
  const char* attend(bool waiting);
  const char* progress_until(const std::function<bool()>& done);
  const char* meet_others();
  void sum_up() const;

  void warn(const Failure& failure, const std::string& now) override;
  void print_error(const Failure& failure) override {
    rank_.log.print(reporter_.make(failure, ""));
  }
  void fail_progress(const candor_error& error) override { reporter_.fail_progress(error.text); }
  void lose(int peer, const Failure& failure) override { losses_.add(peer, failure); }
  void call(int peer) override { switchboard_->call(peer); }
  bool call_for_key(int peer, const engine::KeyRequest& request) override {
    return key_calls_->ask(peer, request);
  }
  void replace_connection(int peer) override { switchboard_->replace_connection(peer); }
  void set_alarm(Clock::duration delay) override { rank_.loop->set_alarm(delay); }
  void cancel_alarm() override { rank_.loop->cancel_alarm(); }
  std::string describe(const engine::Operation& operation) const override {
    return rank_.describe(operation);
  }

  Rank rank_;
  Reporter reporter_{rank_};
  ActivityMonitor monitor_{rank_};
  Idler idler_;
  // It outlives the engine, whose leases belong to its adapters.
  std::optional<Switchboard> switchboard_;
  engine::Engine engine_;
  Losses losses_{rank_, engine_, reporter_};
  std::optional<StatusResponder> responder_;
  std::optional<LivenessCheck> liveness_;
  std::optional<StallDetector> stalls_;
  std::optional<KeyCalls> key_calls_;
  std::list<connmgr::Listener>
      listeners_;  // a second is for other jobs, if the first is on loopback
  std::optional<connmgr::Listener> local_listener_;
  std::string refusal_;
};

}  // namespace candor
