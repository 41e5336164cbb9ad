#include "netmod/status/inquiry.h"

#include "connmgr/local_socket.h"

namespace candor {

std::unique_ptr<connmgr::Call> inquire(Rank& rank, Switchboard* switchboard, int peer,
                                       connmgr::Inquiry::Depth depth,
                                       std::function<void(Result<connmgr::RankState>)> then) {
  constexpr int call_rounds = 3;
  connmgr::Card card{.local_name = connmgr::local_name(rank.job, peer)};
  if (switchboard != nullptr && (rank.uses_network || peer >= rank.self.ranks)) {
    const auto pair = switchboard->pair_with_card(peer);
    if (!pair) return nullptr;
    card = *(*pair)->card();
  }
  return std::make_unique<connmgr::Call>(
      *rank.loop, rank.self, card, connmgr::Inquiry{depth}, call_rounds,
      [switchboard, card, then = std::move(then)](Result<connmgr::Call::Answer> answer) {
        if (!answer) return then(Failed(answer.error()));
        if (switchboard != nullptr) switchboard->connector().note_reached(card);
        auto* state = std::get_if<connmgr::RankState>(&answer->message);
        then(state != nullptr
                 ? Result<connmgr::RankState>(std::move(*state))
                 : fail(Code::protocol_error, "asking a rank", "it said something else"));
      });
}

}  // namespace candor
