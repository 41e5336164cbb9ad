#include "netmod/losses.h"

#include "diag/flight_recorder.h"

namespace candor {

void Losses::add(int peer, const Failure& failure) {
  if (losses_.try_emplace(peer, Loss{failure}).second) fresh_.push_back(peer);
}

void Losses::attend(Switchboard& switchboard) {
  for (const int peer : std::exchange(fresh_, {})) report(peer, losses_.at(peer), switchboard);
  if (!reporter_.settled()) return;
  for (const int peer : std::exchange(being_reported_, {})) {
    const Loss& loss = losses_.at(peer);
    engine_.fail_operations(engine_.peer(peer), loss.error);
    if (!loss.matters) continue;
    if (first_error_ == nullptr && peer < rank_.self.ranks) first_error_ = loss.error.text;
    // A small send has long finished, so the job might otherwise hang without a failed request.
    if (!rank_.host.returns_errors()) reporter_.fail_progress(loss.text);
  }
}

void Losses::report(int peer, Loss& loss, Switchboard& switchboard) {
  flight::note("lost rank {}", peer);
  Failure& failure = loss.failure;
  switchboard.give_up(peer, failure);
  loss.matters = engine_.misses(engine_.peer(peer));
  engine_.peer(peer).broken = true;
  if (loss.matters && failure.code == Code::peer_unreachable && rank_.host.launcher_lost(peer)) {
    failure = connmgr::peer_died(peer, "the launcher says that it has ended", failure);
  }
  if (failure.during.empty()) failure.during = switchboard.operation_with(peer);
  const Report report = reporter_.make(failure, "");
  loss.text = error_string(report);
  loss.error = {failure.code == Code::peer_died ? candor_error::CANDOR_PEER_DIED
                                                : candor_error::CANDOR_PEER_LOST,
                loss.text.c_str()};
  if (loss.matters) reporter_.raise(report);
  being_reported_.push_back(peer);
}

}  // namespace candor
