#include "netmod/vigil.h"

#include <fmt/format.h>

#include "connmgr/local_socket.h"

namespace candor {
namespace {

using namespace std::chrono_literals;
using connmgr::Clock;
using Depth = connmgr::Inquiry::Depth;

constexpr auto long_wait = 1s;
constexpr auto round_period = 500ms;
constexpr auto watch_period = 2s;
constexpr size_t most_calls = 8;
constexpr int call_rounds = 3;
// Ranks seldom begin to wait at the same moment, so the first search is often a little early.
constexpr auto first_search_pause = 250ms;
constexpr auto longest_search_silence = 20s;

}  // namespace

void Vigil::keep() {
  const auto now = Clock::now();
  if (std::exchange(wait_number_, pulse_.wait_number()) != pulse_.wait_number()) {
    watches_.clear();
    search_.reset();
    searching_.clear();
    search_time_ = next_round_ = now;
    search_pause_ = first_search_pause;
  }
  if (now >= next_round_) {
    next_round_ = now + round_period;
    survey_.note_local_queues();
    if (switchboard_ != nullptr && pulse_.time_in_activity() >= long_wait) watch_awaited(now);
  }
  // Another job, which the search cannot see, may yet end the wait.
  if (rank_.settings.values.stall_seconds != 0 && !stall_reported_ && !rank_.meets_other_jobs)
    pursue_stall(now);
}

std::unique_ptr<connmgr::Call> Vigil::ask(int peer, Depth depth, std::function<void(Answer)> then) {
  connmgr::Card card{.local_name = connmgr::local_name(rank_.job, peer)};
  if (switchboard_ != nullptr && (rank_.uses_network || peer >= rank_.self.ranks)) {
    const auto pair = switchboard_->pair_with_card(peer);
    if (!pair) return nullptr;
    card = *(*pair)->card();
  }
  return std::make_unique<connmgr::Call>(
      *rank_.loop, rank_.self, card, connmgr::Inquiry{depth}, call_rounds,
      [this, card, then = std::move(then)](Result<connmgr::Call::Answer> answer) {
        if (!answer) return then(Failed(answer.error()));
        if (switchboard_ != nullptr) switchboard_->connector().note_reached(card);
        auto* state = std::get_if<connmgr::RankState>(&answer->message);
        then(state != nullptr
                 ? Answer(std::move(*state))
                 : fail(Code::protocol_error, "asking a rank", "it said something else"));
      });
}

// A rank that cannot tell whom it waits for looks in on those that it has spoken to.
void Vigil::watch_awaited(Clock::time_point now) {
  const connmgr::RankState own = survey_.state(Depth::summary);
  if (own.activity == connmgr::Activity::finalizing && own.waits_for.empty()) return;
  std::vector<int> awaited = own.waits_for;
  if (own.waits_for_any) {
    awaited.insert(awaited.end(), own.may_wait_for.begin(), own.may_wait_for.end());
    for (const auto& [peer, pair] : switchboard_->connector().pairs()) {
      if (pair.state().epoch != 0) awaited.push_back(peer);
    }
  }
  for (size_t i = 0; i < std::min(most_calls, awaited.size()); ++i) {
    const int peer = awaited[turn_++ % awaited.size()];
    if (peer == rank_.self.rank || losses_.has(peer)) continue;
    Watch& watch = watches_[peer];
    if (const auto failure = std::exchange(watch.failure, std::nullopt)) {
      judge(peer, *failure, std::ranges::binary_search(own.waits_for, peer));
    }
    if (watch.call || now < watch.next) continue;
    watch.call = ask(peer, Depth::alive, [&watch](const Answer& answer) {
      const std::chrono::duration<double> asked(answer ? std::min(answer->ask_again_in, 1e3) : 0);
      watch.next = Clock::now() + std::max(Clock::duration(watch_period),
                                           std::chrono::duration_cast<Clock::duration>(asked));
      if (!answer) watch.failure = answer.error();
      watch.call.reset();
    });
  }
}

// A connection that works outweighs a failed call, so it is made to show whether it does. `named`
// is false for a peer that a wildcard might match, which is free to have finished.
void Vigil::judge(int peer, const Failure& failure, bool named) {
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

void Vigil::pursue_stall(Clock::time_point now) {
  const std::chrono::seconds patience(rank_.settings.values.stall_seconds);
  if (!search_) {
    if (now < search_time_ || pulse_.time_blocked() < patience) return;
    survey_.note_local_queues();
    search_.emplace(survey_.state(Depth::summary), static_cast<double>(patience.count()));
    search_start_ = now;
    search_time_ = now + longest_search_silence;
  }
  while (searching_.size() < most_calls) {
    const auto peer = search_->next_to_ask();
    if (!peer) break;
    search_time_ = now + longest_search_silence;
    searching_[*peer] = ask(*peer, Depth::summary, [this, peer = *peer](Answer answer) {
      const std::chrono::duration<double> elapsed = Clock::now() - search_start_;
      answer ? search_->hear(std::move(*answer), elapsed.count()) : search_->abandon();
      searching_.erase(peer);
    });
  }
  if (!search_->is_abandoned() && now < search_time_) {
    if (!searching_.empty()) return;
    report_stall();
  }
  search_.reset();
  searching_.clear();
  search_time_ = now + search_pause_;
  search_pause_ = std::min(2 * search_pause_, Clock::duration(patience) / 2);
}

void Vigil::report_stall() {
  stall_reported_ = true;
  const bool aborts = rank_.settings.values.stall_action == StallAction::abort;
  const Stall stall = search_->describe();
  Report report = reporter_.make(
      stall.failure, aborts ? "" : "still waiting; CANDOR_STALL_ACTION=abort would end the job");
  report.ranks = stall.ranks;
  report.hosts = stall.hosts;
  reporter_.raise(report);
  if (aborts) reporter_.abort_job(error_string(report));
}

}  // namespace candor
