// How a transport comes to know processes of other jobs, and lets them call it.
#include "connmgr/local_socket.h"
#include "netmod/transport.h"

namespace candor {
namespace {

using Guard = connmgr::CoreLock::Application;

}  // namespace

// A job on one host has so far kept to itself.
Result<> Transport::open_to_other_jobs() {
  if (rank_.meets_other_jobs) return {};
  const bool had_reports_merged = reporter_.tree() != nullptr;
  if (rank_.is_on_one_host()) CANDOR_TRY(open_control_port(false));
  if (!switchboard_) assemble(true);
  if (!had_reports_merged && rank_.self.rank != 0) {
    reporter_.tree()->set_ancestors({{.local_name = connmgr::local_name(rank_.job, 0)}});
  }
  rank_.meets_other_jobs = true;
  return {};
}

Result<connmgr::Card> Transport::card_for_other_jobs(int peer) {
  const Guard guard(rank_.lock);
  CANDOR_TRY(open_to_other_jobs());
  if (peer == rank_.self.rank) return rank_.self.card;
  return switchboard_->pair_with_card(peer).map(
      [](const connmgr::Pair* pair) { return *pair->card(); });
}

const char* Transport::name_of(int peer, std::string& name) {
  std::optional<Result<connmgr::Card>> card;
  if (peer != rank_.self.rank && peer < rank_.self.ranks && rank_.is_on_one_host()) {
    std::optional<connmgr::Call> call;
    with_engine([&](engine::Engine& /*engine*/) {
      constexpr int rounds = 3;
      call.emplace(*rank_.loop, rank_.self,
                   connmgr::Card{.local_name = connmgr::local_name(rank_.job, peer)},
                   connmgr::Opening{}, rounds,
                   [&card](const Result<connmgr::Call::Answer>& answer) {
                     card = answer.and_then([](const connmgr::Call::Answer& whole) {
                       const auto* opening = std::get_if<connmgr::Opening>(&whole.message);
                       return connmgr::decode_card(opening != nullptr ? opening->card : "");
                     });
                   });
    });
    const char* error = progress_until([&card] { return card.has_value(); });
    with_engine([&call](engine::Engine& /*engine*/) { call.reset(); });
    if (error != nullptr) return error;
  } else {
    card = card_for_other_jobs(peer);
  }
  const Guard guard(rank_.lock);
  if (const auto opened = open_to_other_jobs(); !opened) return refuse(opened.error());
  if (!*card) return refuse(card->error());
  name = encode(connmgr::Name{switchboard_->identity_of(peer), **card}, CANDOR_NAME_SIZE);
  return nullptr;
}

const char* Transport::peer_named(std::string_view name, int& peer) {
  const Guard guard(rank_.lock);
  const auto named = open_to_other_jobs().and_then([name] { return connmgr::decode_name(name); });
  if (!named) return refuse(named.error());
  const auto number = switchboard_->number_of(named->identity);
  if (!number)
    return refuse({Code::config_mismatch, "reading another job's address", "it names no rank"});
  peer = *number;
  connmgr::Pair& pair = switchboard_->connector().pair(peer);
  if (pair.card() == nullptr) pair.learn_card(named->card);
  return nullptr;
}

// Fails one call, and leaves the transport working.
const char* Transport::refuse(const Failure& failure) {
  print_error(failure);
  return (refusal_ = error_string(reporter_.make(failure, ""))).c_str();
}

}  // namespace candor
