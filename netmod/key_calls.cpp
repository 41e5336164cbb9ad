#include "netmod/key_calls.h"

namespace candor {
namespace {

constexpr size_t most_key_calls = 32;
constexpr int key_call_rounds = 3;

template <typename Record>
connmgr::KeyCall wrap(const connmgr::Self& self, const Record& record) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(&record);
  return {self.identity(), {bytes, bytes + sizeof record}};
}

template <typename Record>
std::optional<Record> unwrap(const connmgr::KeyCall* key_call) {
  Record record{};
  if (key_call == nullptr || key_call->record.size() != sizeof record) return std::nullopt;
  std::memcpy(&record, key_call->record.data(), sizeof record);
  return record;
}

}  // namespace

bool KeyCalls::ask(int peer, const engine::KeyRequest& request) {
  if (calls_.size() >= most_key_calls) return false;
  const auto pair = switchboard_.pair_with_card(peer);
  if (!pair) return true;
  calls_[request.serial] = std::make_unique<connmgr::Call>(
      *rank_.loop, rank_.self, *(*pair)->card(), wrap(rank_.self, request), key_call_rounds,
      [this, peer, serial = request.serial](const Result<connmgr::Call::Answer>& reply) {
        const auto answer = unwrap<engine::KeyReply>(
            reply ? std::get_if<connmgr::KeyCall>(&reply->message) : nullptr);
        if (answer) engine_.on_answer(engine_.peer(peer), *answer);
        calls_.erase(serial);
      });
  return true;
}

void KeyCalls::answer(connmgr::Channel& channel, const connmgr::KeyCall& key_call) {
  const auto peer = switchboard_.number_of(key_call.from);
  const auto request = unwrap<engine::KeyRequest>(&key_call);
  if (peer && request)
    channel.send(wrap(rank_.self, engine_.answer(engine_.peer(*peer), *request)));
}

}  // namespace candor
