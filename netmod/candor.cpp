// The C interface. No exception gets past it.
#include "netmod/candor.h"

#include "diag/exception_report.h"
#include "netmod/site_file.h"
#include "netmod/transport.h"

using candor::Transport;
using candor::engine::Engine;
using candor::engine::Window;

namespace {

Transport& from_handle(candor_transport* handle) { return *reinterpret_cast<Transport*>(handle); }

void (*abort_job)(const char* why);
std::vector<std::byte> memory_to_abort_with;

// Half of a message may be on the wire, so going on could deliver wrong bytes.
template <typename Work>
auto contain(Work work) noexcept try {
  return work();
} catch (const std::exception& error) {
  std::vector<std::byte>().swap(memory_to_abort_with);
  abort_job(candor::print_report_of(error));
  std::_Exit(EXIT_FAILURE);
}

template <typename Work>
auto with_engine(candor_transport* handle, Work work) noexcept {
  return contain([&] { return from_handle(handle).with_engine(work); });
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
  abort_job = host->abort_job;
  return contain([&]() -> const char* {
    memory_to_abort_with.reserve(size_t{64} << 10);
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
[[gnu::flatten]] candor_operation* candor_send(candor_transport* transport,
                                               const candor_message* message) {
  return with_engine(transport, [&](Engine& engine) { return engine.send(*message); });
}

candor_operation* candor_send_active(candor_transport* transport,
                                     const candor_active_message* message) {
  return with_engine(transport, [&](Engine& engine) { return engine.send(*message); });
}

[[gnu::flatten]] candor_operation* candor_receive(candor_transport* transport,
                                                  const candor_envelope* pattern, int peer,
                                                  void* request) {
  return with_engine(transport,
                     [&](Engine& engine) { return engine.receive(*pattern, peer, request); });
}

void candor_cancel(candor_transport* transport, candor_operation* posted) {
  with_engine(transport, [&](Engine& engine) { engine.receiver().cancel(*posted); });
}

candor_operation* candor_probe(candor_transport* transport, const candor_envelope* pattern,
                               int peer, bool take, candor_status* status) {
  return with_engine(transport,
                     [&](Engine& engine) { return engine.probe(*pattern, peer, take, *status); });
}

void candor_receive_taken(candor_transport* transport, candor_operation* taken, void* request) {
  with_engine(transport, [&](Engine& engine) { engine.receiver().receive_taken(*taken, request); });
}

const char* candor_settle(candor_transport* transport, bool leaving) {
  return contain([&] { return from_handle(transport).settle(leaving); });
}

candor_window* candor_open_window(candor_transport* transport, uint64_t id, const void* base,
                                  uint64_t unit) {
  return with_engine(transport,
                     [&](Engine& engine) { return &engine.open_window(id, base, unit); });
}

void candor_close_window(candor_transport* transport, uint64_t id) {
  with_engine(transport, [&](Engine& engine) { engine.close_window(id); });
}

void candor_attach(candor_transport* transport, candor_window* window, const void* start,
                   size_t size) {
  with_engine(transport, [&](Engine& /*engine*/) {
    candor::engine::Exposer::attach(static_cast<Window&>(*window), start, size);
  });
}

void candor_detach(candor_transport* transport, candor_window* window, const void* start) {
  with_engine(transport, [&](Engine& engine) {
    engine.exposer().detach(static_cast<Window&>(*window), start);
  });
}

void candor_start_access(candor_transport* transport, candor_window* window,
                         const candor_access* access) {
  with_engine(transport,
              [&](Engine& engine) { engine.access(static_cast<Window&>(*window), *access); });
}

bool candor_complete(candor_transport* transport, candor_window* window, int peer,
                     candor_completion completion) {
  return with_engine(transport, [&](Engine& engine) {
    auto& whole = static_cast<Window&>(*window);
    return completion == CANDOR_DETACHED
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
