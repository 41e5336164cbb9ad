#include "cli/status/canvass.h"

#include "cli/status/inquirer.h"
#include "connmgr/status/process.h"

namespace candor::cli::status {
namespace {

using connmgr::Card;
using connmgr::Inquiry;
using connmgr::RankState;

constexpr int most_ranks = 1 << 24;

class Canvass {
 public:
  Canvass(const LocalJob& job, std::optional<int> detailed, Seconds patience)
      : job_(job), detailed_(detailed), inquirer_(patience), census_{job.id, job.program} {}

  Result<Census> run() {
    for (const auto& [rank, local] : job_.ranks) ask(rank, {.local_name = local.socket});
    CANDOR_TRY(inquirer_.finish());
    look_up_silent();
    CANDOR_TRY(inquirer_.finish());
    for (int rank = 0; rank < census_.ranks; ++rank) {
      if (cards_.contains(rank)) continue;
      census_.silent[rank].reason = "no rank that answered knows where it is; it may have ended";
    }
    connmgr::name_shared_sends(census_.states);
    return std::move(census_);
  }

 private:
  void ask(int rank, const Card& card) {
    if (!cards_.emplace(rank, card).second) return;
    const auto depth = rank == detailed_ ? Inquiry::Depth::detail : Inquiry::Depth::summary;
    inquirer_.ask(card, {depth, true}, [this, rank](Result<RankState> answer) {
      if (answer && fits(rank, *answer)) return hear(std::move(*answer));
      census_.silent[rank].reason = answer ? "its answer does not fit this job" : answer.error();
    });
  }

  bool fits(int rank, const RankState& state) const {
    return state.rank == rank && rank < state.ranks && state.ranks <= most_ranks &&
           (census_.ranks == 0 || census_.ranks == state.ranks);
  }

  void hear(RankState state) {
    census_.ranks = state.ranks;
    for (const auto& [rank, text] : std::exchange(state.cards, {})) {
      const auto card = connmgr::decode_card(text);
      if (card && rank >= 0 && rank < state.ranks) ask(rank, *card);
    }
    census_.states[state.rank] = std::move(state);
  }

  // A stopped rank cannot say where and how it is, but any rank on its host can.
  void look_up_silent() {
    std::map<uint64_t, Inquiry> by_host;
    for (auto& [rank, silence] : census_.silent) {
      const Card& card = cards_.at(rank);
      if (const auto local = job_.ranks.find(rank); local != job_.ranks.end()) {
        silence.host = connmgr::host_name();
        silence.process = connmgr::look_up_process(local->second.pid);
        continue;
      }
      if (!card.addresses.empty()) silence.host = card.addresses.front().text();
      by_host[card.network_id].look_up.push_back(rank);
    }
    for (const auto& [rank, state] : census_.states) {
      const auto inquiry = by_host.extract(cards_.at(rank).network_id);
      if (!inquiry) continue;
      for (const int mate : inquiry.mapped().look_up) census_.silent[mate].host = state.host;
      inquirer_.ask(cards_.at(rank), inquiry.mapped(), [this](const Result<RankState>& answer) {
        if (!answer) return;
        for (const auto& [mate, process] : answer->looked_up) {
          if (census_.silent.contains(mate)) census_.silent[mate].process = process;
        }
      });
    }
  }

  const LocalJob& job_;
  std::optional<int> detailed_;
  Inquirer inquirer_;
  Census census_;
  std::map<int, Card> cards_;
};

}  // namespace

Result<Census> canvass(const LocalJob& job, std::optional<int> detailed, Seconds patience) {
  return Canvass(job, detailed, patience).run();
}

}  // namespace candor::cli::status
