#include "netmod/asides.h"

namespace candor {
namespace {

constexpr size_t most_asides = 32;
constexpr int aside_rounds = 3;

template <typename Record>
connmgr::Aside wrap(const connmgr::Self& self, const Record& record) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(&record);
  return {self.identity(), {bytes, bytes + sizeof record}};
}

template <typename Record>
std::optional<Record> unwrap(const connmgr::Aside* aside) {
  Record record{};
  if (aside == nullptr || aside->record.size() != sizeof record) return std::nullopt;
  std::memcpy(&record, aside->record.data(), sizeof record);
  return record;
}

}  // namespace

bool Asides::ask(int peer, const engine::Question& question) {
  if (calls_.size() >= most_asides) return false;
  const auto pair = switchboard_.pair_with_card(peer);
  if (!pair) return true;
  calls_[question.serial] = std::make_unique<connmgr::Call>(
      *rank_.loop, rank_.self, *(*pair)->card(), wrap(rank_.self, question), aside_rounds,
      [this, peer, serial = question.serial](const Result<connmgr::Call::Answer>& reply) {
        const auto answer =
            unwrap<engine::Answer>(reply ? std::get_if<connmgr::Aside>(&reply->message) : nullptr);
        if (answer) engine_.on_answer(engine_.peer(peer), *answer);
        calls_.erase(serial);
      });
  return true;
}

void Asides::answer(connmgr::Channel& channel, const connmgr::Aside& aside) {
  const auto peer = switchboard_.number_of(aside.from);
  const auto question = unwrap<engine::Question>(&aside);
  if (peer && question)
    channel.send(wrap(rank_.self, engine_.answer(engine_.peer(*peer), *question)));
}

}  // namespace candor
