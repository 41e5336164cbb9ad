#include "netmod/link/verbs_connection.h"

#include <fmt/format.h>

#include "diag/clock.h"

namespace candor::link {
namespace {

constexpr uint32_t packet_number_mask = (1U << 24) - 1;

}  // namespace

VerbsConnection::VerbsConnection(VerbsAdapter& adapter, Stream& stream, verbs::QueuePair pair,
                                 const verbs::Route& route, uint32_t longest_message)
    : adapter_(adapter),
      stream_(stream),
      pair_(std::move(pair)),
      route_(route),
      longest_message_(longest_message),
      send_depth_(adapter.pair_send_depth()),
      // Varied, so that stray packets from an earlier pair with this number are dropped.
      first_packet_(Clock::now().time_since_epoch().count() & packet_number_mask),
      drained_(!adapter.shares_receives()),
      own_receives_(adapter.take_own_receives()) {
  adapter_.enroll(pair_->number(), *this);
}

VerbsConnection::~VerbsConnection() {
  // The peer may be sending already, and each frame that came now would cost a shared buffer.
  if (stage_ == Stage::proving) std::ignore = pair_->halt();
  abandon();
  if (pair_) destroy_pair();
}

// Some providers discard a destroyed pair's completions, and with them the shared buffers that they
// name. Others leave them to be mistaken for those of the next pair with that number.
void VerbsConnection::destroy_pair() {
  adapter_.withdraw(pair_->number());
  adapter_.reap_all();
  pair_.reset();
  adapter_.reap_all();
  while (retired_ != posted_) retire_one();
  adapter_.return_own_receives(own_receives_);
  drained_ = true;
}

connmgr::Endpoint VerbsConnection::endpoint() const {
  const PinnedBlock& proof = adapter_.proof_block();
  return {pair_->number(), first_packet_, reinterpret_cast<uintptr_t>(proof.bytes()),
          proof.lease().remote_key()};
}

Result<> VerbsConnection::connect(const connmgr::Endpoint& remote) {
  remote_ = remote;
  CANDOR_TRY(pair_->connect(route_, first_packet_, remote.queue_pair, remote.first_packet));
  return adapter_.post_receives(own_receives_, &pair_->handle());
}

void VerbsConnection::start_proof() {
  const PinnedBlock& proof = adapter_.proof_block();
  for (unsigned size = verbs::smallest_mtu; size <= std::min(route_.mtu, longest_message_);
       size *= 2) {
    start({{proof.bytes() + Buffers::proof_size, size},
           proof.lease().local_key(),
           remote_.proof_address,
           remote_.proof_key});
  }
}

Result<bool> VerbsConnection::proof_passed() {
  while (!trouble_ && (post_chain() || adapter_.reap_sends())) {
  }
  if (trouble_) return Failed(trouble_->failure);
  return waiting_.empty() && running_.empty();
}

void VerbsConnection::trust() {
  stage_ = Stage::trusted;
  acknowledged_ = stream_.received;
  for (const auto& frame : std::exchange(early_frames_, {})) take_frame(frame, Delivery::later);
  if (trouble_) stream_.broke(trouble_->failure);
}

// Frames that have arrived are kept, because a sender that has finished may not wait to repeat
// them.
std::optional<connmgr::Trouble> VerbsConnection::stop() {
  adapter_.read_events();
  adapter_.reap_all();
  stage_ = Stage::stopped;
  adapter_.forget_transfers(*this);
  // One way or the other, the adapter must not go on writing to buffers that are given back.
  if (!pair_->halt()) destroy_pair();
  return trouble_ ? std::optional(*trouble_) : std::nullopt;
}

void VerbsConnection::on_failed_completion(const ibv_wc& completion, const Posted* request) {
  std::string what = request == nullptr ? "a receive" : "a send";
  connmgr::RefusedAccess refused;
  if (request != nullptr && request->transfer) {
    const Part& part = running_.front();
    what = fmt::format("a {} of {:#x}+{} with key {:#x}", part.is_write ? "write" : "read",
                       part.remote_address, part.local.size(), part.remote_key);
    if (completion.status == IBV_WC_REM_ACCESS_ERR) {
      refused = {part.remote_address, static_cast<uint32_t>(part.local.size()), part.remote_key,
                 part.is_write};
    }
  }
  // A flushed request says least, and can come before or after the event that explains it.
  if (trouble_ && completion.status == IBV_WC_WR_FLUSH_ERR) return;
  break_off({verbs::failed_completion(adapter_.device(), completion, what),
             completion.status != IBV_WC_WR_FLUSH_ERR, refused});
}

// Other than QP_FATAL, these mean that this end refused a request. The other end has the facts.
void VerbsConnection::on_event(const verbs::DeviceEvent& event) {
  if (event.type == IBV_EVENT_QP_LAST_WQE_REACHED) {
    drained_ = true;
    return;
  }
  break_off(
      {{.code = Code::link_lost,
        .step = fmt::format("queue pair {:#x} got asynchronous {}", pair_->number(), event.text),
        .cause = "the adapter failed a queue pair by itself; why is unknown",
        .fix = "(administrator) look for the adapter's messages in 'dmesg'",
        .device = adapter_.device().name()},
       event.type == IBV_EVENT_QP_FATAL});
}

void VerbsConnection::break_off(connmgr::Trouble trouble) {
  if (stage_ == Stage::stopped) return;
  if (trouble_ && trouble_->first_hand) return;
  const bool first = !trouble_;
  trouble_ = std::make_unique<connmgr::Trouble>(std::move(trouble));
  if (first && stage_ == Stage::trusted) stream_.broke(trouble_->failure);
}

}  // namespace candor::link
