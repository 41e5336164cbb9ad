#include "netmod/transport.h"

#include <fmt/format.h>

#include <mutex>

#include "connmgr/local_socket.h"
#include "connmgr/socket.h"
#include "diag/quiet_thread.h"
#include "netmod/launcher.h"

namespace candor {
namespace {

using Guard = connmgr::CoreLock::Application;

// For peers that may be stopped, or gone.
constexpr std::chrono::seconds longest_parting{3};

}  // namespace

Transport::Transport(const candor_job& job, const candor_host& host, LoadedSettings settings)
    : rank_(job, host, std::move(settings)),
      idler_(static_cast<int>(rank_.relatives.host_mates.size()), monitor_),
      engine_(job.ranks, rank_.host, rank_.settings.values, *this) {}

Transport::~Transport() {
  if (rank_.loop) rank_.loop->stop();
  if (reporter_.tree() != nullptr) reporter_.tree()->print_pending();
  if (switchboard_) switchboard_->disconnect();
}

const char* Transport::open(std::string& card) {
  if (const auto mismatch =
          find_launcher_mismatch(environ, rank_.self.ranks, rank_.settings.values)) {
    reporter_.fail_progress(announce(*mismatch, reporter_.make(mismatch->failure, ""), rank_.log));
    return reporter_.printed_error();
  }
  if (const auto opened = open_parts(); !opened) return reporter_.fail_alone(opened.error());
  card = !listeners_.empty() ? encode(rank_.self.card) : "none";
  return nullptr;
}

Result<> Transport::open_parts() {
  auto loop = connmgr::EventLoop::create(rank_.lock);
  CANDOR_TRY(loop);
  rank_.loop = std::move(*loop);
  // A job on one host opens no port, unless its ranks have a complaint to merge.
  const LoadedSettings& settings = rank_.settings;
  const bool has_complaint = !settings.bad_values.empty() || !settings.unknown_names.empty();
  if (rank_.uses_network || (has_complaint && rank_.self.ranks > 1))
    CANDOR_TRY(open_control_port(rank_.is_on_one_host()));
  assemble(rank_.uses_network);

  // The job can run without being open to `candor status`.
  const auto cannot_listen = [this](const Failure& failure) {
    rank_.log.info("candor status cannot attach here: {}", failure.cause);
  };
  local_listener_.emplace(
      *rank_.loop, connmgr::Token{}, connmgr::is_trusted_caller,
      [this](auto channel, const connmgr::ControlMessage& first) {
        if (!std::holds_alternative<connmgr::Hello>(first)) on_call(std::move(channel), first);
      },
      cannot_listen);
  const auto listening = connmgr::listen_locally(connmgr::local_name(rank_.job, rank_.self.rank))
                             .and_then([this](Descriptor socket) {
                               return local_listener_->start(std::move(socket));
                             });
  if (!listening) cannot_listen(listening.error());
  return {};
}

void Transport::assemble(bool with_network) {
  if (with_network) {
    switchboard_.emplace(rank_, engine_, static_cast<EngineOwner&>(*this));
    key_calls_.emplace(rank_, engine_, *switchboard_);
  }
  Switchboard* switchboard = with_network ? &*switchboard_ : nullptr;
  responder_.emplace(rank_, engine_, monitor_, switchboard);
  liveness_.emplace(rank_, monitor_, *responder_, reporter_, losses_, switchboard);
  stalls_.emplace(rank_, monitor_, *responder_, reporter_, switchboard);
}

Result<> Transport::open_control_port(bool loopback_only) {
  connmgr::Self& self = rank_.self;
  const Settings& settings = rank_.settings.values;
  std::vector<Failure>& bad_values = rank_.settings.bad_values;
  auto card = listeners_.empty() ? connmgr::make_card() : self.card;
  CANDOR_TRY(card);
  auto interfaces = connmgr::list_interfaces();
  CANDOR_TRY(interfaces);
  auto listening = connmgr::listen_on(settings.port_range, loopback_only);
  if (!listening && settings.port_range.low != 0) {
    // The job will not start, but any port lets its ranks merge their complaints first.
    bad_values.push_back(listening.error());
    listening = connmgr::listen_on({}, loopback_only);
  }
  CANDOR_TRY(listening);

  self.card = *card;
  self.card.port = listening->port;
  if (!loopback_only) {
    self.interfaces = *interfaces;
    self.card.addresses = addresses_to_publish(*interfaces, settings.interfaces);
    if (self.card.addresses.empty() && !settings.interfaces.items.empty()) {
      bad_values.push_back(
          {Code::bad_setting, "choosing addresses to publish",
           "CANDOR_IFACE leaves no interface that is up and can reach another host"});
    }
  }
  if (reporter_.tree() == nullptr) reporter_.join_tree();
  listeners_.emplace_back(
      *rank_.loop, self.card.token, nullptr,
      [this](auto channel, const auto& first) { on_call(std::move(channel), first); },
      [this](const Failure& failure) { warn(failure, "callers wait until a descriptor is free"); });
  return listeners_.back().start(std::move(listening->socket));
}

const char* Transport::start() {
  if (!listeners_.empty()) meet_relatives();
  if (switchboard_ && rank_.settings.values.log >= LogLevel::info &&
      rank_.relatives.host_mates.front() == rank_.self.rank) {
    rank_.log.info("{} uses {}", rank_.self.host, switchboard_->describe_choice());
  }
  const auto started = rank_.loop->start(
      [this] { on_alarm(); }, [this](const Failure& failure) { reporter_.fail_alone(failure); });
  if (!started) return reporter_.fail_alone(started.error());
  {
    const Guard guard(rank_.lock);
    for (const Failure& failure : rank_.settings.unknown_names)
      warn(failure, "continuing without it");
    for (const Failure& failure : rank_.settings.bad_values) reporter_.fail(failure);
    if (rank_.settings.bad_values.empty()) return nullptr;
  }
  return progress_until([] { return false; });
}

void Transport::meet_relatives() {
  std::map<int, connmgr::Card> cards;
  for (const auto* ranks : {&rank_.relatives.ancestors, &rank_.relatives.known}) {
    for (const int rank : *ranks) {
      if (cards.contains(rank)) continue;
      if (const auto card = rank_.fetch_card(rank))
        responder_->know_card(rank, cards[rank] = *card);
    }
  }
  std::vector<connmgr::Card> ancestors;
  for (const int rank : rank_.relatives.ancestors) {
    if (cards.contains(rank)) ancestors.push_back(cards[rank]);
  }
  reporter_.tree()->set_ancestors(std::move(ancestors));
}

const char* Transport::close(bool collective) {
  with_engine([this](engine::Engine& /*engine*/) {
    monitor_.count_move();
    if (switchboard_) switchboard_->connector().wind_down();
  });
  const char* error = progress_until(
      [this] { return engine_.drain() && !losses_.needs_attention() && reporter_.settled(); });
  // The barrier would wait for a rank that may never come.
  if (error == nullptr) error = losses_.first_error();
  if (error != nullptr) return error;
  with_engine([](engine::Engine& engine) { engine.expect_departures(); });
  const auto deadline = Clock::now() + longest_parting;
  progress_until([&] {
    return !switchboard_ || switchboard_->part_from_other_jobs() || Clock::now() > deadline;
  });
  error = collective ? meet_others() : nullptr;
  with_engine([this](engine::Engine& /*engine*/) { sum_up(); });
  return error;
}

const char* Transport::settle(bool leaving) {
  with_engine(
      [leaving](engine::Engine& engine) { leaving ? engine.say_goodbye() : engine.flush_all(); });
  const auto deadline = Clock::now() + longest_parting;
  // A rank that has been told to exit may have gone already.
  if (leaving) with_engine([](engine::Engine& engine) { engine.expect_departures(); });
  const char* error =
      progress_until([&] { return engine_.is_settled() || Clock::now() > deadline; });
  return error != nullptr ? error : reporter_.printed_error();
}

// PMI's barrier makes no progress, and other ranks may still need ours, so it waits on a thread.
const char* Transport::meet_others() {
  std::atomic<bool> met = false;
  const auto barrier = start_quiet_thread("candor-barrier", [this, &met] {
    rank_.host.barrier();
    met = true;
  });
  if (!barrier) return reporter_.fail_alone(barrier.error());
  return progress_until([&met] { return met.load(); });
}

// Sleeps between polls, since ranks that are still computing may need the core.
const char* Transport::progress_until(const std::function<bool()>& done) {
  using namespace std::chrono_literals;
  for (auto pause = 0us;; pause = std::min(pause + pause / 8 + 1us, 2000us)) {
    bool progressed = false;
    const bool leaving = engine_.is_leaving();
    if (const char* error = poll(progressed); error != nullptr && !leaving) return error;
    if (const Guard guard(rank_.lock); !progressed && (!reporter_.has_error() || leaving) && done())
      return nullptr;
    if (progressed) pause = 0us;
    std::this_thread::sleep_for(pause);
  }
}

const char* Transport::attend(bool waiting) {
  // Not from inside a callback. Nor while the barrier's thread is in PMI, which gives out cards.
  if (!engine_.packer().in_progress()) {
    if (waiting && !engine_.is_leaving()) {
      liveness_->while_waiting();
      stalls_->while_waiting();
    }
    if (losses_.needs_attention()) losses_.attend(*switchboard_);
  }
  return reporter_.printed_error();
}

void Transport::sum_up() const {
  if (!switchboard_) return;
  const Counters& n = counters;
  rank_.log.info(
      "sent {} messages ({} bytes) and received {} ({} bytes, {} by RDMA read); made {} RDMA and "
      "{} TCP connections, of which {} broke and {} were evicted; {} registrations, {} cache hits",
      n.messages_sent, n.bytes_sent, n.messages_received, n.bytes_received, n.bytes_read,
      n.rdma_connections, n.tcp_connections, n.connections_broken, n.connections_evicted,
      n.registrations, n.cache_hits);
}

void Transport::on_call(std::unique_ptr<connmgr::Channel> channel,
                        const connmgr::ControlMessage& first) {
  if (const auto* report = std::get_if<Report>(&first); report && reporter_.tree()) {
    reporter_.tree()->on_report(std::move(channel), *report);
  } else if (const auto* inquiry = std::get_if<connmgr::Inquiry>(&first)) {
    local_listener_->answer(std::move(channel), responder_->answer(*inquiry));
  } else if (const auto* hello = std::get_if<connmgr::Hello>(&first); hello && switchboard_) {
    switchboard_->connector().on_hello(std::move(channel), *hello);
  } else if (const auto* key_call = std::get_if<connmgr::KeyCall>(&first); key_call && key_calls_) {
    key_calls_->answer(*channel, *key_call);
  } else if (std::holds_alternative<connmgr::Opening>(first)) {
    const auto opened = open_to_other_jobs();
    if (!opened) print_error(opened.error());
    channel->send(connmgr::Opening{opened ? encode(rank_.self.card) : ""});
  }
}

void Transport::on_alarm() {
  engine::Packer& packer = engine_.packer();
  if (!packer.alarm_has_work()) return;
  const std::unique_lock guard(rank_.lock, std::try_to_lock);
  guard ? packer.on_alarm() : packer.on_alarm_without_lock();
}

void Transport::warn(const Failure& failure, const std::string& now) {
  Report report = reporter_.make(failure, now);
  if (report.during.empty() && registering) report.during = rank_.describe(*registering);
  reporter_.raise(report);
}

}  // namespace candor
