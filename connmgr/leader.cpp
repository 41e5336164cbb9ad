#include "connmgr/leader.h"

namespace candor::connmgr {
namespace {

using namespace std::chrono_literals;

// A message waits for these. Paths that are left over are tried later, while TCP carries the pair.
constexpr size_t most_dead_paths = 4;
constexpr auto first_proof_deadline = 3s;
constexpr auto later_proof_deadline = 1500ms;

constexpr int most_retries = 5;
constexpr auto first_retry_delay = 10ms;

}  // namespace

Leader::Leader(ConnectContext& context, HandshakeOwner& owner, std::unique_ptr<Channel> channel,
               Welcome welcome, Orders orders)
    : Handshake(context, owner, std::move(channel), welcome.from),
      welcome_(std::move(welcome)),
      orders_(orders) {
  key_account_ = welcome_.key_account;
}

void Leader::start() {
  if (orders_.parting) return commit(Carrier::none);
  if (peer_.link != LinkChoice::tcp && (!orders_.avoid_rdma || is_strict())) list_paths();
  propose();
}

void Leader::list_paths() {
  // A rank without ports gives its own reason.
  const std::vector<Port> ports = read_ports();
  if (ports.empty() || welcome_.ports.empty()) return;
  const PathChoice choice = choose_paths(ports, welcome_.ports);
  if (choice.paths.empty()) return note_failure(explain_refusals(choice));

  const bool linked = owner_.state().linked;
  if (!linked) context_.verdicts.hear(peer_.host, welcome_.verdicts, Clock::now());
  for (const Path& path :
       context_.verdicts.apply(peer_.host, choice.paths,
                               is_strict() ? Clock::time_point::max() : orders_.retry_before)) {
    if (is_sound(path)) paths_.push_back(path);
  }
  if (!linked) dead_paths_ = choice.paths.size() - paths_.size();
}

void Leader::propose() {
  if (paths_.empty() || (dead_paths_ >= most_dead_paths && !is_strict())) return fall_back();
  if (open_path(paths_.front())) channel_->send(Propose{reversed(*path_), rdma_->endpoint()});
}

bool Leader::on_message(const ControlMessage& message) {
  if (const auto* refusal = std::get_if<Refused>(&message); refusal && rdma_) {
    rdma_.reset();
    on_path_failed(*refusal);
  } else if (const auto* accept = std::get_if<Accept>(&message); accept && rdma_ && !committing_) {
    if (!connect_path(accept->endpoint)) return true;
    prove(dead_paths_ == 0 ? first_proof_deadline : Clock::duration(later_proof_deadline),
          [this] { commit(Carrier::rdma); });
  } else if (const auto* committed = std::get_if<Committed>(&message); committed && committing_) {
    // On TCP, what follows on the socket is data.
    channel_->pause();
    catch_up(committed->position, [this] {
      finish(*committing_,
             committing_ == Carrier::tcp && welcome_.has_adapter && context_.owner.has_adapter());
    });
  } else {
    return false;
  }
  return true;
}

void Leader::on_path_failed(const Refused& refusal) {
  committing_.reset();
  if (refusal.transient && retries_ < most_retries) {
    return later(first_retry_delay * (1 << retries_++), [this] { propose(); });
  }
  Path smaller = *path_;
  smaller.mtu = refusal.largest_packet;
  const bool narrow = is_sound(smaller) && smaller.mtu < path_->mtu;
  if (!refusal.transient) {
    context_.verdicts.record(peer_.host, {*path_, narrow ? smaller.mtu : 0}, Clock::now());
  }
  paths_.pop_front();
  if (narrow) {
    paths_.push_front(smaller);
  } else {
    ++dead_paths_;
  }
  later({}, [this] { propose(); });
}

void Leader::fall_back() {
  if (owner_.state().linked || (is_strict() && orders_.may_wait)) {
    return end({.event = PeerEvent::aborted, .failure = failure_});
  }
  commit(Carrier::tcp);
}

void Leader::commit(Carrier carrier) {
  committing_ = carrier;
  owner_.unlink();
  channel_->send(Commit{carrier, context_.owner.position(peer_.rank), encode(context_.self.card),
                        context_.verdicts.about(peer_.host), account_for_peer()});
}

}  // namespace candor::connmgr
