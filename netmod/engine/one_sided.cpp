// The engine's part in windows: their lives, and the questions that ranks ask about them.
#include "netmod/engine/engine.h"

namespace candor::engine {
namespace {

// A loop of puts would otherwise never let any finish.
constexpr size_t most_unfinished_unpolled = 256;

Target* find_target(Window* window, const Peer& peer) {
  if (window == nullptr) return nullptr;
  const auto found = window->targets.find(peer.rank);
  return found != window->targets.end() ? &found->second : nullptr;
}

}  // namespace

Window& Engine::open_window(uint64_t id, const void* base, uint64_t unit) {
  close_window(id);
  Window& window = *(windows_[id] = std::make_unique<Window>());
  window.id = id;
  window.layout = {reinterpret_cast<uintptr_t>(base), unit};
  return window;
}

void Engine::close_window(uint64_t id) {
  auto closed = windows_.extract(id);
  if (!closed) return;
  Window& window = *closed.mapped();
  window.regions.clear();
  if (std::ranges::any_of(window.busy, &Target::unfinished))
    abandoned_windows_.push_back(std::move(closed.mapped()));
}

void Engine::access(Window& window, const candor_access& access) {
  Peer& to = peer(access.peer);
  count_send(access.is_put ? access.size : 0);
  to.one_sided = true;
  const bool reached =
      to.called || reach(to, {access.is_put ? CANDOR_SEND : CANDOR_RECEIVE, to.rank, access.size});
  const size_t unfinished = accessor_.start(window, to, access);
  if (!reached) [[unlikely]] {
    accessor_.fail_accesses(to);
    owner_.fail_progress(*to.error);
  } else if (unfinished > most_unfinished_unpolled) [[unlikely]] {
    progress();
  }
}

KeyReply Engine::answer(Peer& peer, const KeyRequest& request) {
  if (request.revoked_bytes == 0) return exposer_.grant(peer, request);
  if (Target* target = find_target(find_window(windows_, request.place.window), peer)) {
    Accessor::on_revocation(*target, request);
  }
  return {.serial = request.serial};
}

void Engine::on_answer(Peer& peer, const KeyReply& answer) {
  const auto request = key_requests_.close(peer, answer.serial);
  Window* window = request ? find_window(windows_, request->place.window) : nullptr;
  if (window != nullptr && request->revoked_bytes != 0) {
    window->revocations -= window->revocations != 0 ? 1 : 0;
  } else if (Target* target = find_target(window, peer)) {
    Accessor::on_answer(*target, answer);
  }
}

}  // namespace candor::engine
