#include "netmod/engine/flow_control.h"

#include <fmt/format.h>

namespace candor::engine {
namespace {

constexpr uint64_t widest_window = uint64_t{8} << 20;

}  // namespace

FlowControl::FlowControl(uint64_t limit, int ranks, EngineOwner& owner, Packer& packer)
    : limit_(limit),
      window_(std::clamp(limit / ranks, first_credit, widest_window)),
      owner_(owner),
      packer_(packer) {}

void FlowControl::repay(Peer& peer) {
  if (!has_room()) {
    if (!std::exchange(peer.starved, true)) starved_.push_back(&peer);
    return;
  }
  // While the sender has half of its window left, the credit can wait for a ride.
  const bool urgent = peer.starved || peer.owed >= window_ / 2 || peer.outbox.unsent() != 0;
  write_record(peer.outbox, Credit{std::exchange(peer.owed, 0)});
  if (urgent) packer_.flush_soon(peer);
}

void FlowControl::repay_starved() {
  for (Peer* peer : std::exchange(starved_, {})) {
    repay(*peer);
    peer->starved = false;
  }
}

void FlowControl::double_limit() {
  owner_.warn(
      {.code = Code::buffering_raised,
       .step = fmt::format("waiting with {} MiB of unmatched messages in hand", unmatched_ >> 20),
       .cause = "unmatched messages reached CANDOR_UNMATCHED_LIMIT, their senders are blocked, and "
                "nothing moves"},
      "continuing; the limit doubles each time that this happens");
  limit_ *= 2;
  if (has_room()) repay_starved();
}

}  // namespace candor::engine
