#include "netmod/link/ofi_connection.h"

#include <fmt/format.h>

#include <cstring>

#include "diag/counters.h"
#include "netmod/link/ofi_link.h"

namespace candor::link {
namespace {

using namespace std::chrono_literals;

constexpr unsigned most_frames_running =
    16;  // so that a peer that is not receiving starves no other
constexpr auto proof_service_period = 100us;
constexpr auto challenge_deadline = 5s;

}  // namespace

OfiConnection::OfiConnection(OfiLink& link, Stream& stream, uint32_t number, size_t longest_message)
    : link_(link), stream_(stream), number_(number), longest_message_(longest_message) {
  link_.connections_[number_] = this;
}

OfiConnection::~OfiConnection() { link_.connections_.erase(number_); }

regcache::Cache& OfiConnection::registrations() { return *link_.cache_; }

FramePool& OfiConnection::staging() { return link_.buffers_->sends; }

Thresholds OfiConnection::thresholds() const {
  return {.copy = ofi::longest_frame,
          .eager = ofi::longest_frame,
          .bypass = size_t{8} << 10,
          .batch = ofi::longest_frame - 1024,
          .unpacked = 16};
}

connmgr::Endpoint OfiConnection::endpoint() const {
  const PinnedBlock& proof = link_.buffers_->proof;
  return {number_, 0, proof.lease().remote_address(proof.bytes()), proof.lease().remote_key(),
          link_.name_};
}

Result<> OfiConnection::connect(const connmgr::Endpoint& remote) {
  remote_ = remote;
  // The provider reads as much as its own addresses are long.
  std::vector<uint8_t> name = std::exchange(remote_.name, {});
  name.resize(longest_ofi_name);
  name.back() = 0;
  const int count = fi_av_insert(link_.addresses_.get(), name.data(), 1, &address_, 0, nullptr);
  if (count != 1)
    return ofi::failed(Code::path_failed, count < 0 ? count : -FI_EINVAL,
                       "fi_av_insert(the peer's address)");
  serve_proof();
  return {};
}

// The other end's proof may need this end to call the provider, and the application may not.
void OfiConnection::serve_proof() {
  timer_ = link_.context_.loop.after(proof_service_period, [this] {
    link_.reap(Delivery::later);
    serve_proof();
  });
}

void OfiConnection::start_proof() {
  const PinnedBlock& proof = link_.buffers_->proof;
  start({{proof.bytes() + Buffers::proof_size, Buffers::proof_size},
         proof.lease().local_key(),
         remote_.proof_address,
         remote_.proof_key});
}

Result<bool> OfiConnection::proof_passed() {
  flush();
  link_.reap(Delivery::later);
  if (failure_) return Failed(*failure_);
  return waiting_.empty() && running_.empty();
}

void OfiConnection::trust() {
  stage_ = Stage::trusted;
  timer_.reset();
  take_early_frames(Delivery::later);
  if (failure_) stream_.broke(*failure_);
}

std::optional<connmgr::Trouble> OfiConnection::stop() {
  stage_ = Stage::stopped;
  timer_.reset();
  return failure_ ? std::optional(connmgr::Trouble{*failure_}) : std::nullopt;
}

void OfiConnection::start(const Transfer& transfer) {
  for_each_part(transfer, longest_message_, [this](const Transfer& part, bool is_last) {
    waiting_.push_back({part, is_last});
  });
}

bool OfiConnection::flush() {
  while (!failure_ && stage_ != Stage::stopped) {
    const bool has_frame =
        stage_ == Stage::trusted && (stream_.outbox.unsent() != 0 || must_speak_);
    if (waiting_.empty() && !has_frame) break;
    const bool posted = waiting_.empty() ? post_frame() : post_transfer();
    if (!posted && !link_.reap(Delivery::later)) return failure_ != nullptr;
  }
  return true;
}

bool OfiConnection::post_transfer() {
  Part& part = waiting_.front();
  OfiRequest& request = link_.make_request(number_);
  request.done = &part.done;
  const iovec local{part.local.data(), part.local.size()};
  void* descriptor = as_descriptor(part.local_key);
  const fi_rma_iov remote{part.remote_address, part.local.size(), part.remote_key};
  const fi_msg_rma message{&local, &descriptor, 1, address_, &remote, 1, &request};
  fid_ep* endpoint = link_.endpoint_.get();
  const ssize_t status = part.is_write
                             ? fi_writemsg(endpoint, &message, FI_COMPLETION | FI_DELIVERY_COMPLETE)
                             : fi_readmsg(endpoint, &message, FI_COMPLETION);
  if (!accepted(request, status, part.is_write ? "fi_writemsg()" : "fi_readmsg()")) return false;
  running_.splice(running_.end(), waiting_, waiting_.begin());
  return true;
}

bool OfiConnection::post_frame() {
  auto frame = frames_running_ < most_frames_running ? staging().borrow() : FramePool::Borrowed();
  if (!frame) return false;
  const OfiFrameHeader header{remote_.queue_pair, stream_.outbox.sent()};
  std::memcpy(frame->bytes, &header, sizeof header);
  bool ends_loan = false;
  const size_t size = stream_.copy_unsent(
      {frame->bytes + sizeof header, ofi::longest_frame - sizeof header}, ends_loan);
  OfiRequest& request = link_.make_request(number_);
  request.frame = std::move(frame);
  const ssize_t status = fi_send(link_.endpoint_.get(), request.frame->bytes, sizeof header + size,
                                 as_descriptor(request.frame->key), address_, &request);
  if (!accepted(request, status, "fi_send()")) return false;
  ++frames_running_;
  ++counters.frames_posted;
  must_speak_ = false;
  stream_.outbox.mark_sent(size);
  stream_.release(stream_.outbox.sent());
  return true;
}

bool OfiConnection::accepted(OfiRequest& request, ssize_t status, const char* call) {
  if (status == 0) return true;
  link_.requests_.erase(request.position);
  if (status != -FI_EAGAIN) break_off(ofi::failed(Code::link_lost, status, call).value());
  return false;
}

// Some providers try for ever to reconnect to a peer that has gone, and never fail the send.
void OfiConnection::challenge() {
  if (timer_) return;
  must_speak_ = true;
  stream_.needs_flush();
  timer_ = link_.context_.loop.after(challenge_deadline, [this] {
    timer_.reset();
    link_.reap(Delivery::later);
    if (settled()) return;
    break_off({Code::link_lost,
               fmt::format("fi_send() did not finish in {} s", challenge_deadline.count()),
               "the peer answers neither calls nor the fabric"});
  });
}

void OfiConnection::on_frame(uint64_t position, Bytes bytes, Delivery delivery) {
  if (bytes.empty() || stage_ == Stage::stopped || position < stream_.received) return;
  if (stage_ == Stage::proving || position != stream_.received) [[unlikely]] {
    early_frames_[position].assign(bytes.begin(), bytes.end());
    return;
  }
  stream_.received += bytes.size();
  stream_.take(bytes, delivery);
  take_early_frames(delivery);
}

void OfiConnection::take_early_frames(Delivery delivery) {
  while (const auto frame = early_frames_.extract(stream_.received)) {
    stream_.received += frame.mapped().size();
    stream_.take(frame.mapped(), delivery);
  }
}

void OfiConnection::on_done(const OfiRequest& request) {
  if (request.done == nullptr) return void(--frames_running_);
  *request.done = true;
  for (; !running_.empty() && running_.front().done; running_.pop_front()) {
    const Part& part = running_.front();
    if (stage_ == Stage::trusted && part.is_last_part)
      link_.finished_transfers_.emplace_back(number_, part.token);
  }
}

void OfiConnection::deliver_transfer(uint64_t token) {
  if (stage_ == Stage::trusted) stream_.transfer_finished(token);
}

void OfiConnection::break_off(const Failure& failure) {
  if (failure_ || stage_ == Stage::stopped) return;
  failure_ = std::make_unique<Failure>(failure);
  failure_->device = ofi::describe(*link_.provider_);
  if (stage_ == Stage::trusted) stream_.broke(*failure_);
}

}  // namespace candor::link
