#include "connmgr/handshake.h"

#include <fmt/format.h>

namespace candor::connmgr {
namespace {

using namespace std::chrono_literals;

constexpr auto catch_up_deadline = 60s;

bool rules_out_tcp(LinkChoice link) { return link == LinkChoice::verbs || link == LinkChoice::ofi; }

Failure silent_proof(Failure failure, unsigned largest_packet, unsigned mtu) {
  failure.code = Code::path_failed;
  failure.cause =
      "the queue pair connects but no packet arrives, as with a firewall on UDP port 4791, a "
      "missing route, or separate fabrics";
  if (largest_packet == 0) return failure;
  failure.code = Code::mtu_mismatch;
  failure.cause = fmt::format(
      "both ports allow packets of {} bytes, but something between them drops those over {}", mtu,
      largest_packet);
  failure.checked = "one packet of each size was read, and the larger ones never came";
  return failure;
}

}  // namespace

Handshake::Handshake(ConnectContext& context, HandshakeOwner& owner,
                     std::unique_ptr<Channel> channel, Introduction peer)
    : context_(context),
      owner_(owner),
      channel_(std::move(channel)),
      peer_(std::move(peer)),
      is_review_(owner.state().linked) {
  channel_->on_message([this](const Result<ControlMessage>& message) {
    if (!message) return end({.event = PeerEvent::aborted, .failure = about_peer(message.error())});
    // Neither end may speak while the other is at work.
    if (timer_ == nullptr && on_message(*message)) return;
    end({.event = PeerEvent::aborted,
         .failure = about_peer(
             {Code::protocol_error, "shaking hands", "a control message came out of turn"})});
  });
}

bool Handshake::open_path(const Path& path) {
  rdma_.reset();
  path_ = path;
  auto opened = context_.owner.open_rdma(peer_.rank, path);
  if (opened) {
    rdma_ = std::move(*opened);
    return true;
  }
  const int error = opened.error().error_number;
  give_up_path(opened.error(), (error == ENOMEM || error == EAGAIN) && owner_.make_room());
  return false;
}

bool Handshake::connect_path(const Endpoint& remote) {
  const auto connected = rdma_->connect(remote);
  if (!connected) give_up_path(connected.error(), false);
  return connected.has_value();
}

void Handshake::prove(Clock::duration deadline, std::function<void()> passed) {
  rdma_->start_proof();
  poll([this] { return rdma_->proof_passed(); }, deadline, {},
       [this, deadline, passed = std::move(passed)](Result<bool> outcome) {
         if (outcome && *outcome) return passed();
         // Only silence says anything about the path; a queue pair can fail by itself.
         if (!outcome && outcome.error().error_number != ETIMEDOUT) {
           outcome.error().code = Code::path_failed;
           return give_up_path(outcome.error(), true);
         }
         const Failure late{.step = fmt::format("reading one packet took over {} s",
                                                std::chrono::duration<double>(deadline).count()),
                            .device = path_->local.device};
         const unsigned largest = rdma_->largest_packet_proved();
         give_up_path(silent_proof(outcome ? late : outcome.error(), largest, path_->mtu), false,
                      largest);
       });
}

void Handshake::catch_up(const Position& theirs, std::function<void()> done) {
  poll([this, theirs] { return context_.owner.catch_up(peer_.rank, theirs); }, catch_up_deadline,
       {},
       [this, done = std::move(done)](const Result<bool>& outcome) {
         if (outcome && *outcome) return done();
         Failure failure = !outcome ? outcome.error()
                                    : Failure{Code::link_lost, "reading the old connection out",
                                              "its last bytes have not come in a minute"};
         if (owner_.trouble() != nullptr) failure.step = owner_.trouble()->failure.step;
         failure.peer = peer_.last_break.text;
         end({.event = PeerEvent::fatal, .failure = about_peer(failure)});
       });
}

// Adds up its own delays instead of reading the clock, so that time spent stopped does not count.
void Handshake::poll(Check check, Clock::duration left, Clock::duration waited, Then then) {
  const auto outcome = check();
  if (!outcome || *outcome || waited >= left) return then(outcome);
  const auto delay = std::clamp<Clock::duration>(waited / 8, 50us, 20ms);
  later(delay, [=, this, check = std::move(check), then = std::move(then)] {
    poll(check, left, waited + delay, then);
  });
}

void Handshake::later(Clock::duration delay, std::function<void()> work) {
  timer_ = context_.loop.after(delay, [this, work = std::move(work)] {
    timer_.reset();
    work();
  });
}

void Handshake::give_up_path(const Failure& failure, bool transient, unsigned largest_packet) {
  context_.log.info("rank {} cannot be reached by {}: {}", peer_.rank, describe(*path_),
                    failure.step);
  // Smaller packets getting through is no cause if the path then fails altogether.
  if (failure_ && (failure_->code == Code::mtu_mismatch || failed_transiently_)) failure_.reset();
  if (!failure_) failed_transiently_ = transient;
  note_failure(failure);
  rdma_.reset();
  on_path_failed({failure.step + ": " + failure.cause, transient, largest_packet});
}

std::vector<Port> Handshake::read_ports() {
  auto ports = context_.owner.ports();
  if (!ports) note_failure(ports.error());
  return ports.value_or(std::vector<Port>());
}

std::string Handshake::account_for_peer() const {
  const RefusedAccess& refused = peer_.last_break.refused;
  return refused.length == 0 ? "" : context_.owner.account_for(peer_.rank, refused);
}

void Handshake::note_failure(const Failure& failure) {
  if (!failure_) failure_ = about_peer(failure);
}

Failure Handshake::about_peer(Failure failure) const {
  failure.during = context_.owner.operation_with(peer_.rank);
  std::string other = fmt::format("rank {} on {}", peer_.rank, peer_.host);
  if (peer_.identity.job != context_.self.job)
    other += fmt::format(" (rank {} of its own job)", peer_.identity.rank);
  if (failure.peer.empty()) {
    failure.peer = path_ ? fmt::format("{}, by {}", other, describe(*path_)) : other;
  } else {
    failure.peer = fmt::format("{}: {}", other, failure.peer);
  }
  return failure;
}

bool Handshake::is_strict() const {
  return rules_out_tcp(context_.settings.link) || rules_out_tcp(peer_.link);
}

// The end that knows why RDMA failed makes the report; the other waits for the job to end.
std::optional<Failure> Handshake::strictness_violation() const {
  if (!is_strict()) return std::nullopt;
  const LinkChoice own = context_.settings.link;
  const bool differ = own != peer_.link && (own == LinkChoice::tcp || own == LinkChoice::ofi ||
                                            peer_.link == LinkChoice::ofi);
  if (differ) {
    const auto [first, second] =
        std::minmax({std::string(name_of(own)), std::string(name_of(peer_.link))});
    return about_peer(
        {Code::config_mismatch, "comparing settings in the handshake",
         fmt::format("some ranks have CANDOR_LINK={} and others CANDOR_LINK={}", first, second)});
  }
  if (!failure_) return std::nullopt;
  Failure failure = *failure_;
  failure.cause +=
      fmt::format("; CANDOR_LINK={} rules out TCP", name_of(rules_out_tcp(own) ? own : peer_.link));
  return failure;
}

void Handshake::finish(Carrier carrier, bool could_be_better) {
  const uint32_t epoch = owner_.state().epoch + 1;
  if (carrier == Carrier::tcp) {
    if (const auto violation = strictness_violation()) {
      return end({.event = PeerEvent::fatal, .failure = violation});
    }
    const auto adopted = channel_->release().and_then([&](Descriptor socket) {
      return context_.owner.use_tcp(peer_.rank, epoch, std::move(socket));
    });
    if (!adopted) return end({.event = PeerEvent::aborted, .failure = about_peer(adopted.error())});
    context_.log.trace("connected to rank {} over tcp", peer_.rank);
  } else if (carrier == Carrier::rdma) {
    context_.verdicts.record(peer_.host, {*path_, path_->mtu}, Clock::now());
    context_.log.trace("connected to rank {} over {}: {}", peer_.rank,
                       context_.settings.link == LinkChoice::ofi ? "ofi" : "verbs",
                       describe(*path_));
    context_.owner.use_rdma(peer_.rank, epoch, std::move(rdma_));
  }
  report(carrier);
  end({carrier == Carrier::none ? PeerEvent::parted : PeerEvent::joined, carrier, could_be_better});
}

// Each end reports what it saw at first hand. A failure to replace a connection is its aftermath.
void Handshake::report(Carrier carrier) {
  const Trouble* trouble = owner_.trouble();
  const BreakAccount& theirs = peer_.last_break;
  const bool over_tcp = carrier == Carrier::tcp;
  if (trouble != nullptr && trouble->first_hand &&
      (!theirs.first_hand || trouble->refused.length != 0 ||
       (theirs.refused.length == 0 && context_.self.identity() < peer_.identity))) {
    Failure failure = trouble->failure;
    failure.peer = theirs.text.empty() ? "it is running, and saw no failure" : theirs.text;
    failure.checked = key_account_;
    if (over_tcp && failure_ && key_account_.empty()) failure.checked = failure_->cause;
    context_.owner.warn(about_peer(failure),
                        over_tcp ? "continuing over TCP until RDMA works again; nothing was lost"
                                 : "continuing on a new connection; nothing was lost");
  }
  if (!failure_ || is_review_ || trouble != nullptr || !theirs.text.empty()) return;
  if (over_tcp) {
    context_.owner.warn(*failure_, "continuing over TCP, which is slower");
  } else if (carrier == Carrier::rdma && !failed_transiently_) {
    context_.owner.warn(*failure_,
                        failure_->code == Code::mtu_mismatch
                            ? fmt::format("continuing with packets of {} bytes", path_->mtu)
                            : "continuing on another RDMA path");
  }
}

void Handshake::end(Ending ending) { owner_.end(std::move(ending)); }

void Handshake::hang_up() {
  rdma_.reset();
  channel_.reset();
  timer_.reset();
}

}  // namespace candor::connmgr
