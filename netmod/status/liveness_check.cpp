#include "netmod/status/liveness_check.h"

#include "netmod/status/inquiry.h"

namespace candor {
namespace {

using namespace std::chrono_literals;

constexpr auto long_wait = 1s;
constexpr auto round_period = 500ms;
constexpr auto watch_period = 2s;

}  // namespace

void LivenessCheck::while_waiting() {
  const auto now = Clock::now();
  if (std::exchange(wait_number_, monitor_.wait_number()) != monitor_.wait_number()) {
    watches_.clear();
    next_round_ = now;
  }
  if (now < next_round_) return;
  next_round_ = now + round_period;
  responder_.note_local_queues();
  if (switchboard_ != nullptr && monitor_.time_in_activity() >= long_wait) watch_awaited(now);
}

// A rank that cannot tell whom it waits for looks in on those that it has spoken to.
void LivenessCheck::watch_awaited(Clock::time_point now) {
  const connmgr::RankState own = responder_.state(connmgr::Inquiry::Depth::summary);
  if (own.activity == connmgr::Activity::finalizing && own.waits_for.empty()) return;
  std::vector<int> awaited = own.waits_for;
  if (own.waits_for_any) {
    awaited.insert(awaited.end(), own.may_wait_for.begin(), own.may_wait_for.end());
    for (const auto& [peer, pair] : switchboard_->connector().pairs()) {
      if (pair.state().epoch != 0) awaited.push_back(peer);
    }
  }
  for (size_t i = 0; i < std::min(most_inquiries, awaited.size()); ++i) {
    const int peer = awaited[turn_++ % awaited.size()];
    if (peer == rank_.self.rank || losses_.has(peer)) continue;
    Watch& watch = watches_[peer];
    if (const auto failure = std::exchange(watch.failure, std::nullopt)) {
      judge(peer, *failure, std::ranges::binary_search(own.waits_for, peer));
    }
    if (watch.call || now < watch.next) continue;
    watch.call = inquire(
        rank_, switchboard_, peer, connmgr::Inquiry::Depth::alive, [&watch](const auto& answer) {
          const std::chrono::duration<double> asked(answer ? std::min(answer->ask_again_in, 1e3)
                                                           : 0);
          watch.next = Clock::now() + std::max(Clock::duration(watch_period),
                                               std::chrono::duration_cast<Clock::duration>(asked));
          if (!answer) watch.failure = answer.error();
          watch.call.reset();
        });
  }
}

// A connection that works outweighs a failed call, so it is made to show whether it does. `named`
// is false for a peer that a wildcard might match, which is free to have finished.
void LivenessCheck::judge(int peer, const Failure& failure, bool named) {
  if (failure.code == Code::out_of_resources) return;
  const connmgr::Pair& pair = switchboard_->connector().pair(peer);
  Failure explained = pair.explain(failure);
  const bool died = explained.code == Code::peer_died;
  if (rank_.host.launcher_lost(peer) || (died && named && !pair.state().linked)) {
    return losses_.add(peer, explained);
  }
  switchboard_->challenge(peer);
  // A call for a connection that is under way will have its own say.
  if (died || pair.state().needed) return;
  explained.code = Code::peer_silent;
  explained.summary = "a rank that others are waiting for cannot be reached";
  if (explained.fix.empty()) explained.fix = describe(Code::peer_unreachable).fix;
  explained.during = switchboard_->operation_with(peer);
  reporter_.raise(reporter_.make(explained, "still waiting; silence alone does not show death"));
}

}  // namespace candor
