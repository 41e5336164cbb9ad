#include "connmgr/follower.h"

namespace candor::connmgr {
namespace {

constexpr std::chrono::seconds proof_deadline{3};

}  // namespace

void Follower::start() {
  Welcome welcome{.from = owner_.introduction(), .key_account = account_for_peer()};
  if (!parting_ && peer_.link != LinkChoice::tcp) {
    welcome.ports = read_ports();
    welcome.has_adapter = context_.owner.has_adapter();
    welcome.verdicts = context_.verdicts.about(peer_.host);
  }
  channel_->send(welcome);
}

bool Follower::on_message(const ControlMessage& message) {
  if (const auto* commit = std::get_if<Commit>(&message)) return on_commit(*commit);
  const auto* proposal = std::get_if<Propose>(&message);
  if (proposal == nullptr || !is_sound(proposal->path)) return false;
  if (open_path(proposal->path) && connect_path(proposal->endpoint)) {
    channel_->send(Accept{rdma_->endpoint()});
  }
  return true;
}

bool Follower::on_commit(const Commit& commit) {
  auto card = decode_card(commit.card);
  if (!card || commit.carrier > Carrier::rdma || (commit.carrier == Carrier::rdma && !rdma_)) {
    return false;
  }
  owner_.learn_card(std::move(*card));
  context_.verdicts.hear(peer_.host, commit.verdicts, Clock::now());
  key_account_ = commit.key_account;
  if (commit.carrier == Carrier::rdma) {
    prove(proof_deadline, [this, commit] { switch_over(commit); });
  } else {
    rdma_.reset();
    switch_over(commit);
  }
  return true;
}

void Follower::switch_over(const Commit& commit) {
  owner_.unlink();
  catch_up(commit.position, [this, carrier = commit.carrier] {
    channel_->send(Committed{context_.owner.position(peer_.rank)});
    finish(carrier, false);
  });
}

}  // namespace candor::connmgr
