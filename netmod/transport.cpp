#include "netmod/transport.h"

#include <fmt/format.h>

#include <mutex>

#include "connmgr/socket.h"
#include "diag/quiet_thread.h"

namespace candor {
namespace {

using Guard = connmgr::CoreLock::Application;

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

}  // namespace

Transport::Transport(const candor_job& job, const candor_host& host, LoadedSettings settings)
    : host_(host),
      settings_(std::move(settings)),
      log_(settings_.values, job.rank),
      self_{job.rank, job.ranks, host_name()},
      uses_network_(job.uses_network),
      ranks_on_host_(static_cast<int>(
          std::count(job.host_of_rank, job.host_of_rank + job.ranks, job.host_of_rank[job.rank]))),
      report_ancestors_(
          connmgr::report_ancestors(job.rank, std::span(job.host_of_rank, job.ranks))),
      idler_(ranks_on_host_) {
  engine_.emplace(job.ranks, host_, settings_.values, static_cast<Surroundings&>(*this));
}

Transport::~Transport() {
  if (loop_) loop_->stop();
  if (reports_) reports_->print_pending();
  listener_.reset();
  connector_.reset();
  // The adapter lets go of users' buffers before the engine's leases on them end.
  if (verbs_) verbs_->disconnect();
}

const char* Transport::open(std::string& card) {
  card = "none";
  // A job on one host opens nothing, unless its ranks have a complaint to merge.
  const bool has_complaint = !settings_.bad_values.empty() || !settings_.unknown_names.empty();
  if (!uses_network_ && !(has_complaint && self_.ranks > 1)) return nullptr;
  if (const auto opened = open_control_port(); !opened) return fail_alone(opened.error());
  card = encode(self_.card);
  return nullptr;
}

Result<> Transport::open_control_port() {
  const bool one_host = ranks_on_host_ == self_.ranks;
  auto loop = connmgr::EventLoop::create(lock_);
  CANDOR_TRY(loop);
  loop_ = std::move(*loop);
  auto card = connmgr::make_card();
  CANDOR_TRY(card);
  auto interfaces = connmgr::list_interfaces();
  CANDOR_TRY(interfaces);
  auto listening = connmgr::listen_on(settings_.values.port_range, one_host);
  if (!listening && settings_.values.port_range.low != 0) {
    // The job will not start, but any port lets its ranks merge their complaints first.
    settings_.bad_values.push_back(listening.error());
    listening = connmgr::listen_on({}, one_host);
  }
  CANDOR_TRY(listening);

  self_.card = *card;
  self_.card.port = listening->port;
  if (!one_host) {
    self_.interfaces = *interfaces;
    self_.card.addresses = addresses_to_publish(*interfaces, settings_.values.interfaces);
    if (self_.card.addresses.empty() && !settings_.values.interfaces.items.empty()) {
      settings_.bad_values.push_back(
          {Code::bad_setting, "choosing addresses to publish",
           "CANDOR_IFACE leaves no interface that is up and can reach another host"});
    }
  }
  reports_.emplace(*loop_, self_, log_);
  if (uses_network_) open_links();
  listener_.emplace(
      *loop_, self_.card.token,
      [this](auto channel, const auto& first) { on_call(std::move(channel), first); },
      [this](const Failure& failure) { fail(failure); });
  return listener_->start(std::move(listening->socket));
}

void Transport::open_links() {
  // Two ranks that call each other at once briefly hold two.
  connmgr::make_room_for_sockets(2 * static_cast<size_t>(self_.ranks));
  engine_->add_link(tcp_);
  auto& owner = static_cast<ConnectionOwner&>(*this);
  Result<std::vector<connmgr::Port>> ports;
  if (settings_.values.link != LinkChoice::tcp) {
    ports = connmgr::find_rdma_hardware(settings_.values).map([&](connmgr::RdmaHardware hardware) {
      engine_->add_link(verbs_.emplace(
          std::move(hardware),
          link::VerbsLink::Surroundings{settings_.values, ranks_on_host_, *loop_, owner, log_}));
      return verbs_->ports();
    });
  }
  connector_.emplace(connmgr::ConnectContext{*loop_, self_, settings_.values, log_, owner, ports});
}

const char* Transport::start() {
  if (loop_) {
    // Reports can arise on the service thread, which cannot ask PMI.
    std::vector<connmgr::Card> ancestors;
    for (const int rank : report_ancestors_) {
      if (const auto card = fetch_card(rank)) ancestors.push_back(*card);
    }
    reports_->set_ancestors(std::move(ancestors));
    const auto started = loop_->start([this] { on_alarm(); },
                                      [this](const Failure& failure) { fail_alone(failure); });
    if (!started) return fail_alone(started.error());
  }
  {
    const Guard guard(lock_);
    for (const Failure& failure : settings_.unknown_names) warn(failure, "continuing without it");
    for (const Failure& failure : settings_.bad_values) fail(failure);
    if (settings_.bad_values.empty()) return nullptr;
  }
  return progress_until([] { return false; });
}

const char* Transport::close(bool collective) {
  const char* error =
      progress_until([this] { return engine_->drain() && (!reports_ || reports_->settled()); });
  if (error != nullptr) return error;
  with_engine([this](engine::Engine& engine) {
    engine.expect_departures();
    leaving_ = true;
  });
  return collective ? meet_others() : nullptr;
}

// PMI's barrier makes no progress, and other ranks may still need ours, so it waits on a thread.
const char* Transport::meet_others() {
  std::atomic<bool> met = false;
  const auto barrier = start_quiet_thread("candor-barrier", [this, &met] {
    host_.barrier();
    met = true;
  });
  if (!barrier) return fail_alone(barrier.error());
  return progress_until([&met] { return met.load(); });
}

// Sleeps between polls, since ranks that are still computing may need the core.
template <typename Done>
const char* Transport::progress_until(Done done) {
  using namespace std::chrono_literals;
  for (auto pause = 0us;; pause = std::min(pause + pause / 8 + 1us, 2000us)) {
    bool progressed = false;
    if (const char* error = poll(progressed); error != nullptr && !leaving_) return error;
    if (const Guard guard(lock_); !progressed && (error_.empty() || leaving_) && done())
      return nullptr;
    if (progressed) pause = 0us;
    std::this_thread::sleep_for(pause);
  }
}

void Transport::on_call(std::unique_ptr<connmgr::Channel> channel,
                        const connmgr::ControlMessage& first) {
  if (const auto* report = std::get_if<Report>(&first)) {
    reports_->on_report(std::move(channel), *report);
  } else if (const auto* hello = std::get_if<connmgr::Hello>(&first); hello && connector_) {
    connector_->on_hello(std::move(channel), *hello);
  }
}

void Transport::on_alarm() {
  engine::Packer& packer = engine_->packer();
  if (!packer.alarm_has_work()) return;
  const std::unique_lock guard(lock_, std::try_to_lock);
  guard ? packer.on_alarm() : packer.on_alarm_without_lock();
}

Result<connmgr::Card> Transport::fetch_card(int peer) const {
  std::array<char, CANDOR_CARD_SIZE> card{};
  static_assert(card.size() > connmgr::longest_card);
  host_.fetch_card(peer, card.data());
  return connmgr::decode_card(card.data());
}

void Transport::call(int peer) {
  if (!connector_->is_idle(peer)) return;
  auto card = fetch_card(peer);
  if (card) return connector_->connect(peer, *card);
  card.error().during = fmt::format("connecting rank {} to rank {}", self_.rank, peer);
  connect_failed(peer, card.error());
}

Result<std::unique_ptr<connmgr::RdmaEnd>> Transport::open_rdma(int peer,
                                                               const connmgr::Path& path) {
  if (!verbs_)
    return candor::fail(Code::protocol_error, "opening a path", "this rank offered no port");
  return verbs_->open(engine_->peer(peer), path);
}

void Transport::use_rdma(const connmgr::Introduction& peer, std::unique_ptr<connmgr::RdmaEnd> end) {
  engine_->attach(peer.rank, verbs_->adopt(std::move(end)), peer.received);
}

void Transport::use_tcp(const connmgr::Introduction& peer, Descriptor socket) {
  const auto connection = tcp_.adopt(engine_->peer(peer.rank), std::move(socket));
  if (!connection) return connect_failed(peer.rank, connection.error());
  engine_->attach(peer.rank, **connection, peer.received);
}

void Transport::connect_failed(int peer, const Failure& failure) {
  engine_->peer(peer).broken = true;
  if (!leaving_) fail(failure);
}

void Transport::warn(const Failure& failure, const std::string& now) {
  const Report report = make_report(failure, self_.rank, self_.host, now);
  if (report.fatal && error_.empty()) error_ = error_string(report);
  if (reports_) {
    reports_->raise(report);
  } else if (log_.wants(report)) {
    log_.print(report);
  }
}

void Transport::fail(const Failure& failure) { warn(failure, ""); }

void Transport::print_error(const Failure& failure) {
  log_.print(make_report(failure, self_.rank, self_.host, ""));
}

const char* Transport::fail_alone(const Failure& failure) {
  print_error(failure);
  if (error_.empty()) error_ = error_string(make_report(failure, self_.rank, self_.host, ""));
  printed_alone_ = true;
  return error_.c_str();
}

// MPICH ends the job on an error, so it hears of one only when the report is out.
const char* Transport::printed_error() const {
  return printed_alone_ || !reports_ || reports_->settled() ? error_.c_str() : nullptr;
}

}  // namespace candor
