// How the engine ends its streams.
#include "netmod/engine/engine.h"

namespace candor::engine {

void Engine::say_goodbye() {
  phase_ = Phase::draining;
  for (const auto& known : peers_) {
    if (!known) continue;
    write_record(known->outbox, Goodbye{});
    // A peer whose connection was evicted needs to hear it only if it is waiting for us, or will
    // outlive this job.
    const bool outlives_us = known->rank >= ranks_ && known->epoch != 0 && !known->departed;
    if (!known->announced.empty() || outlives_us) packer_.flush(*known);
  }
  flush_all();
}

void Engine::flush_all() {
  undrained_.clear();
  for (const auto& known : peers_) {
    if (!known || !known->called) continue;
    packer_.flush(*known);
    undrained_.push_back(known.get());
  }
}

bool Engine::is_settled() {
  std::erase_if(undrained_, [this](Peer* each) {
    return each->broken || !each->called || (each->departed && is_leaving()) ||
           (each->connection != nullptr && each->connection->flush() &&
            each->connection->settled());
  });
  return undrained_.empty();
}

// Goodbye tells a peer that this rank will fetch nothing more, so matched receives finish first.
bool Engine::drain() {
  if (!with_kept_bytes_.empty() || receiver_.is_busy()) return false;
  if (phase_ == Phase::running) say_goodbye();
  if (sender_.is_busy()) return false;
  flush_all();
  return is_settled();
}

}  // namespace candor::engine
