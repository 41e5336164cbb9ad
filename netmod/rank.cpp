#include "netmod/rank.h"

#include <fmt/format.h>

namespace candor {
namespace {

// A lone rank's id is only its process's, which can recur on another host.
uint64_t job_number(const std::string& id, int ranks) {
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  return std::hash<std::string>()(
      ranks > 1 ? id : fmt::format("{} {} {}", id, connmgr::host_name(), now));
}

}  // namespace

Rank::Rank(const candor_job& facts, const candor_host& callbacks, LoadedSettings loaded)
    : host(callbacks),
      settings(std::move(loaded)),
      log(settings.values, facts.rank),
      job(facts.id),
      uses_network(facts.uses_network),
      uses_shared_memory(facts.uses_shared_memory),
      threads_call_at_once(facts.threads_call_at_once),
      relatives(connmgr::find_relatives(facts.rank, std::span(facts.host_of_rank, facts.ranks))),
      self{facts.rank, facts.ranks, connmgr::host_name(), job_number(job, facts.ranks)} {}

Result<connmgr::Card> Rank::fetch_card(int peer) const {
  std::array<char, CANDOR_CARD_SIZE> card{};
  static_assert(card.size() > connmgr::longest_card);
  host.fetch_card(peer, card.data());
  return connmgr::decode_card(card.data());
}

connmgr::Pending Rank::as_pending(const engine::Operation& operation) const {
  using Role = connmgr::Pending::Role;
  static_assert(Role{CANDOR_SEND} == Role::send && Role{CANDOR_RECEIVE} == Role::receive &&
                Role{CANDOR_UNMATCHED} == Role::unmatched);
  connmgr::Pending pending{.role = static_cast<Role>(operation.role),
                           .peer = operation.peer,
                           .size = operation.size,
                           .one_sided = !operation.envelope};
  if (!operation.envelope) return pending;
  std::array<char, 128> name{};
  host.name_envelope(&*operation.envelope, name.data(), name.size());
  pending.context = operation.envelope->context;
  pending.source = operation.envelope->source;
  pending.tag = operation.envelope->tag;
  pending.envelope_name = name.data();
  return pending;
}

std::string Rank::describe(const engine::Operation& operation) const {
  return fmt::format("rank {}'s {}", self.rank, connmgr::describe(as_pending(operation)));
}

}  // namespace candor
