// The C interface. No exception gets past it.
#include "netmod/candor.h"

#include "netmod/site_file.h"
#include "netmod/transport.h"

using candor::Transport;
using candor::engine::Engine;
using candor::engine::Window;

namespace {

Transport& from_handle(candor_transport* handle) { return *reinterpret_cast<Transport*>(handle); }

// Only a lack of memory throws, so this allocates nothing.
const char* out_of_memory() noexcept {
  static constexpr std::string_view text =
      "candor: error[out-of-resources]: this rank has run out of memory";
  [[maybe_unused]] const bool printed =
      write(STDERR_FILENO, text.data(), text.size()) > 0 && write(STDERR_FILENO, "\n", 1) > 0;
  return text.data();
}

template <typename Work>
const char* contain(Work work) noexcept try {
  return work();
} catch (const std::exception&) {
  return out_of_memory();
}

template <typename Work>
const char* with_engine(candor_transport* handle, Work work) noexcept {
  return contain([&] {
    from_handle(handle).with_engine(work);
    return nullptr;
  });
}

// For an error that outlives its transport.
const char* keep(const char* error) {
  static std::array<char, 256> text;
  if (error == nullptr) return nullptr;
  text[std::string_view(error).copy(text.data(), text.size() - 1)] = '\0';
  return text.data();
}

}  // namespace

const char* candor_open(const candor_job* job, const candor_host* host, char card[CANDOR_CARD_SIZE],
                        candor_transport** transport) {
  return contain([&]() -> const char* {
    auto opened = std::make_unique<Transport>(*job, *host,
                                              candor::load_settings(candor::site_file(), environ));
    std::string text;
    if (const char* error = opened->open(text)) return keep(error);
    card[text.copy(card, CANDOR_CARD_SIZE - 1)] = '\0';
    *transport = reinterpret_cast<candor_transport*>(opened.release());
    return nullptr;
  });
}

const char* candor_start(candor_transport* transport) {
  return contain([&] { return from_handle(transport).start(); });
}

const char* candor_close(candor_transport* transport, bool collective) {
  return contain(
      [&] { return keep(std::unique_ptr<Transport>(&from_handle(transport))->close(collective)); });
}

const char* candor_progress(candor_transport* transport, int* made_progress) {
  return contain([&] {
    bool progressed = false;
    const char* error = from_handle(transport).progress(progressed);
    if (progressed) *made_progress = 1;
    return error;
  });
}

// On the path of every message, all that the headers define is inlined.
[[gnu::flatten]] const char* candor_send(candor_transport* transport, const candor_message* message,
                                         candor_operation** pending) {
  return with_engine(transport, [&](Engine& engine) { *pending = engine.send(*message); });
}

const char* candor_send_active(candor_transport* transport, const candor_active_message* message,
                               candor_operation** pending) {
  return with_engine(transport, [&](Engine& engine) { *pending = engine.send(*message); });
}

[[gnu::flatten]] const char* candor_receive(candor_transport* transport,
                                            const candor_envelope* pattern, int peer, void* request,
                                            candor_operation** posted) {
  return with_engine(transport,
                     [&](Engine& engine) { *posted = engine.receive(*pattern, peer, request); });
}

void candor_cancel(candor_transport* transport, candor_operation* posted) {
  with_engine(transport, [&](Engine& engine) { engine.receiver().cancel(*posted); });
}

const char* candor_probe(candor_transport* transport, const candor_envelope* pattern, int peer,
                         bool take, candor_status* status, candor_operation** found) {
  return with_engine(transport,
                     [&](Engine& engine) { *found = engine.probe(*pattern, peer, take, *status); });
}

const char* candor_receive_taken(candor_transport* transport, candor_operation* taken,
                                 void* request) {
  return with_engine(transport,
                     [&](Engine& engine) { engine.receiver().receive_taken(*taken, request); });
}

const char* candor_settle(candor_transport* transport, bool leaving) {
  return contain([&] { return from_handle(transport).settle(leaving); });
}

const char* candor_open_window(candor_transport* transport, uint64_t id, const void* base,
                               uint64_t unit, candor_window** window) {
  return with_engine(transport,
                     [&](Engine& engine) { *window = &engine.open_window(id, base, unit); });
}

const char* candor_close_window(candor_transport* transport, uint64_t id) {
  return with_engine(transport, [&](Engine& engine) { engine.close_window(id); });
}

const char* candor_attach(candor_transport* transport, candor_window* window, const void* start,
                          size_t size) {
  return with_engine(transport, [&](Engine& /*engine*/) {
    candor::engine::Exposer::attach(static_cast<Window&>(*window), start, size);
  });
}

const char* candor_detach(candor_transport* transport, candor_window* window, const void* start) {
  return with_engine(transport, [&](Engine& engine) {
    engine.exposer().detach(static_cast<Window&>(*window), start);
  });
}

const char* candor_start_access(candor_transport* transport, candor_window* window,
                                const candor_access* access) {
  return with_engine(
      transport, [&](Engine& engine) { engine.access(static_cast<Window&>(*window), *access); });
}

const char* candor_complete(candor_transport* transport, candor_window* window, int peer,
                            candor_completion completion, bool* done) {
  return with_engine(transport, [&](Engine& engine) {
    auto& whole = static_cast<Window&>(*window);
    *done = completion == CANDOR_DETACHED
                ? whole.revocations == 0
                : engine.accessor().complete(whole, peer, completion == CANDOR_AT_TARGET);
  });
}

const char* candor_name_of(candor_transport* transport, int peer, char name[CANDOR_NAME_SIZE],
                           int* size) {
  return contain([&] {
    std::string bytes;
    const char* error = from_handle(transport).name_of(peer, bytes);
    *size = static_cast<int>(bytes.copy(name, CANDOR_NAME_SIZE));
    return error;
  });
}

const char* candor_peer_named(candor_transport* transport, const char* name, int size, int* peer) {
  return contain([&] {
    return from_handle(transport).peer_named({name, static_cast<size_t>(size)}, *peer);
  });
}
