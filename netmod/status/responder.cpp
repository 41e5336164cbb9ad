#include "netmod/status/responder.h"

#include <unistd.h>

#include "connmgr/local_socket.h"
#include "connmgr/status/process.h"
#include "connmgr/status/waits.h"

namespace candor {
namespace {

using namespace std::chrono_literals;
using connmgr::Activity;
using Depth = connmgr::Inquiry::Depth;

constexpr size_t most_in_summary = 16;
constexpr size_t most_in_detail = 1000;
// However many ranks wait for this one, it is asked about 50 times a second.
constexpr auto time_per_inquiry = 20ms;

double seconds(Clock::duration time) { return std::chrono::duration<double>(time).count(); }

}  // namespace

std::vector<candor_pending> StatusResponder::list_local(bool racing) const {
  std::vector<candor_pending> pending(rank_.uses_shared_memory ? 3 * most_in_detail : 0);
  pending.resize(rank_.host.list_local(pending.data(), pending.size(), racing));
  return {pending.begin(), pending.end()};
}

void StatusResponder::note_local_queues() {
  local_ = list_local(false);
  local_wait_number_ = monitor_.wait_number();
}

connmgr::RankState StatusResponder::answer(const connmgr::Inquiry& inquiry) {
  if (switchboard_ != nullptr) switchboard_->check_links();
  connmgr::RankState answer = state(inquiry.depth);
  const auto now = Clock::now();
  next_free_turn_ = std::max(next_free_turn_, now) + time_per_inquiry;
  answer.ask_again_in = seconds(next_free_turn_ - now);
  if (inquiry.wants_cards) answer.cards = cards_;
  if (inquiry.depth != Depth::alive) answer.process = connmgr::look_up_process(getpid());
  for (const int mate : rank_.relatives.host_mates) {
    if (std::ranges::count(inquiry.look_up, mate) == 0) continue;
    if (const auto listener = connmgr::local_listener(connmgr::local_name(rank_.job, mate))) {
      answer.looked_up[mate] = connmgr::look_up_process(listener->pid);
    }
  }
  return answer;
}

connmgr::RankState StatusResponder::state(Depth depth) {
  connmgr::RankState state{.rank = rank_.self.rank,
                           .ranks = rank_.self.ranks,
                           .host = rank_.self.host,
                           .process = {getpid()},
                           .activity = monitor_.activity(),
                           .blocked_seconds = seconds(monitor_.time_blocked()),
                           .seconds = seconds(monitor_.time_in_activity())};
  if (!engine_.is_running()) {
    state.activity = Activity::finalizing;
    state.seconds = state.blocked_seconds = seconds(monitor_.time_quiet());
  }
  if (state.activity == Activity::waiting) {
    state.call = monitor_.call();
    state.doubt = monitor_.doubt();
  }
  if (depth == Depth::alive) return state;
  add_waits(state, depth == Depth::detail ? most_in_detail : most_in_summary);
  if (switchboard_ != nullptr) add_connections(state, depth == Depth::detail);
  if (depth != Depth::detail) return state;
  state.registered_bytes = switchboard_ != nullptr ? switchboard_->registered_bytes() : 0;
#define CANDOR_COPY(name, meaning) state.counters[#name] = counters.name;
  CANDOR_COUNTERS(CANDOR_COPY)
#undef CANDOR_COPY
  return state;
}

void StatusResponder::add_waits(connmgr::RankState& state, size_t most_listed) {
  std::set<int> awaited;
  std::map<std::tuple<candor_role, uint32_t, bool>, size_t> listed;
  // Null once there are enough of its kind.
  const auto add = [&](const engine::Operation& operation, bool holds_sender) {
    ++state.pending_in_all;
    if (operation.role != CANDOR_UNMATCHED && operation.peer >= 0) awaited.insert(operation.peer);
    const uint32_t context = operation.envelope ? operation.envelope->context : 0;
    return listed[{operation.role, context, holds_sender}]++ < most_listed
               ? &state.pending.emplace_back(rank_.as_pending(operation))
               : nullptr;
  };
  engine_.for_each([&](const engine::Operation& operation) {
    add(operation, false);
    state.waits_for_any |= operation.peer == CANDOR_ANY;
  });
  const bool noted =
      monitor_.activity() == Activity::waiting && local_wait_number_ == monitor_.wait_number();
  for (const candor_pending& each : noted ? local_ : list_local(true)) {
    auto* pending = add({each.role, each.peer, each.size, each.envelope}, each.holds_sender);
    if (pending == nullptr) continue;
    pending->shared_memory = true;
    pending->holds_sender = each.holds_sender;
  }
  const bool unseen = connmgr::find_wait(state) == nullptr;
  state.waits_for_any |= unseen;
  // A request that is no message, such as a file's, can finish without another rank.
  if (unseen && state.call.starts_with("MPI_Wait")) state.blocked_seconds = 0;
  state.waits_for.assign(awaited.begin(), awaited.end());
  // Flow control will let these in by itself.
  state.has_traffic = engine_.receiver().is_withholding();
  state.shares_memory = rank_.uses_shared_memory;
  if (rank_.uses_shared_memory) state.may_wait_for = rank_.relatives.host_mates;
}

void StatusResponder::add_connections(connmgr::RankState& state, bool listed) {
  const std::array carriers{"none", "tcp",
                            rank_.settings.values.link == LinkChoice::ofi ? "ofi" : "verbs"};
  for (const auto& [rank, pair] : switchboard_->connector().pairs()) {
    const engine::Peer* peer = engine_.known_peer(rank);
    if (peer == nullptr) continue;
    const bool failed = pair.state().phase == connmgr::Phase::failed;
    if (peer->one_sided) state.may_wait_for.push_back(rank);
    state.has_traffic |= !failed && (pair.state().needed || peer->is_linked() ||
                                     engine::Engine::is_transferring(*peer));
    if (!listed) continue;
    state.connections.push_back(
        {rank, failed ? "failed" : carriers[static_cast<size_t>(pair.carrier())],
         !failed && pair.state().phase != connmgr::Phase::quiet, pair.state().epoch,
         peer->outbox.sent(), peer->received, peer->outbox.unsent(), peer->credit});
  }
  std::ranges::sort(state.connections, {}, &connmgr::ConnectionState::peer);
}

}  // namespace candor
