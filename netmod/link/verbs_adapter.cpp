#include "netmod/link/verbs_adapter.h"

#include <fmt/format.h>

#include "diag/flight_recorder.h"
#include "netmod/link/verbs_connection.h"

namespace candor::link {
namespace {

using regcache::Access;

constexpr int most_outstanding_sends = 2047;  // providers round depth + 1 up to a power of two
constexpr int most_receive_frames = 1023;
constexpr int most_unshared_receive_frames = 4095;
constexpr size_t own_receive_frames = 4;

constexpr size_t batch = 16;
constexpr unsigned polls_per_error_check = 64;
constexpr unsigned polls_per_sweep = 1 << 16;

struct Region final : regcache::Pinned {
  explicit Region(verbs::MemoryRegion registered) : region(std::move(registered)) {
    local_key = region->lkey;
    remote_key = region->rkey;
  }
  verbs::MemoryRegion region;
};

template <typename T>
Result<> assign(T& into, Result<T> made) {
  return made.map([&into](T& value) { into = std::move(value); });
}

}  // namespace

Result<std::unique_ptr<VerbsAdapter>> VerbsAdapter::open(const verbs::Device& device,
                                                         const Context& context) {
  auto domain = verbs::make_protection_domain(device);
  CANDOR_TRY(domain);
  std::unique_ptr<VerbsAdapter> adapter(new VerbsAdapter(device, std::move(*domain), context));
  if (auto queues = adapter->create_queues(); !queues)
    return Failed(adapter->cache_.explain(queues.error()));
  CANDOR_TRY(adapter->create_buffers());
  return adapter;
}

VerbsAdapter::VerbsAdapter(const verbs::Device& device, verbs::ProtectionDomain domain,
                           const Context& context)
    : device_(device),
      log_(context.log),
      domain_(std::move(domain)),
      cache_(*this,
             regcache::gather_limits(device.name(), device.limits().max_mr, context.ranks_on_host),
             context.watch, context.warnings, context.log, context.sibling),

      send_depth_(std::min(most_outstanding_sends, device.limits().max_cqe)),
      receive_depth_(std::min(device.limits().max_cqe,
                              device.limits().max_srq > 0
                                  ? std::min(most_receive_frames, device.limits().max_srq_wr)
                                  : most_unshared_receive_frames)) {}

Result<> VerbsAdapter::create_queues() {
  CANDOR_TRY(assign(send_completions_, verbs::make_completion_queue(device_, send_depth_)));
  CANDOR_TRY(assign(receive_completions_, verbs::make_completion_queue(device_, receive_depth_)));
  if (device_.limits().max_srq < 1) return {};
  return assign(receives_, verbs::make_shared_receive_queue(device_, *domain_, receive_depth_));
}

Result<> VerbsAdapter::create_buffers() {
  static_assert(Buffers::proof_size >= verbs::largest_mtu);
  CANDOR_TRY(buffers_.fill(cache_, receive_depth_));
  return shares_receives() ? refill_shared_queue() : Result<>();
}

Result<std::unique_ptr<regcache::Pinned>> VerbsAdapter::pin(void* address, size_t length,
                                                            Access access) {
  const int flags = (allows(access, Access::local_write) ? IBV_ACCESS_LOCAL_WRITE : 0) |
                    (allows(access, Access::remote_read) ? IBV_ACCESS_REMOTE_READ : 0) |
                    (allows(access, Access::remote_write) ? IBV_ACCESS_REMOTE_WRITE : 0);
  log_.trace("registering {}+{} with access {:#x}", address, length, flags);
  auto region = verbs::register_memory(device_, *domain_, address, length, flags);
  CANDOR_TRY(region);
  return std::make_unique<Region>(std::move(*region));
}

uint32_t VerbsAdapter::pair_send_depth() const {
  return std::min<uint32_t>(deepest_send_queue, device_.limits().max_qp_wr);
}

Result<verbs::QueuePair> VerbsAdapter::create_queue_pair() {
  if (failure_) return Failed(*failure_);
  if (!shares_receives()) CANDOR_TRY(reserve_own_receives());
  const verbs::QueuePair::Queues queues{domain_.get(),
                                        send_completions_.get(),
                                        receive_completions_.get(),
                                        receives_.get(),
                                        pair_send_depth(),
                                        shares_receives() ? 0U : uint32_t{own_receive_frames}};
  auto pair = verbs::QueuePair::create(device_, queues);
  if (!pair && cache_.shed()) pair = verbs::QueuePair::create(device_, queues);
  if (!pair) return Failed(cache_.explain(pair.error()));
  return pair;
}

Result<> VerbsAdapter::reserve_own_receives() {
  if (buffers_.receives.available() >= own_receive_frames) return {};
  const size_t more = std::min(4 * own_receive_frames, receive_depth_ - buffers_.receives.size());
  if (more >= own_receive_frames) return buffers_.receives.add(more);
  return device_.failed(
      Code::out_of_resources, ENOMEM,
      fmt::format("reserving receive buffers({} are in use)", buffers_.receives.size()));
}

std::vector<FrameBuffer*> VerbsAdapter::take_own_receives() {
  std::vector<FrameBuffer*> buffers(shares_receives() ? 0 : own_receive_frames);
  for (FrameBuffer*& buffer : buffers) buffer = &buffers_.receives.take();
  return buffers;
}

void VerbsAdapter::return_own_receives(const std::vector<FrameBuffer*>& buffers) {
  for (FrameBuffer* buffer : buffers) buffers_.receives.give_back(*buffer);
}

bool VerbsAdapter::poll() {
  bool progressed = reap_receives(Delivery::now);
  // A request that was not signalled still completes if it fails.
  const bool routine_check = ++polls_ % polls_per_error_check == 0;
  if (signals_awaited_ > 0 || routine_check) progressed |= reap_sends();
  if (routine_check) cache_.catch_up();
  if (polls_ % polls_per_sweep == 0) {
    for (const auto& [number, connection] : connections_) connection->acknowledge_if_owed();
  }
  // Indexed, because a stream may flush, and so add to the list.
  for (size_t i = 0; i < finished_transfers_.size(); ++i) {  // NOLINT(modernize-loop-convert)
    const auto [connection, token] = finished_transfers_[i];
    connection->stream().transfer_finished(token);
    progressed = true;
  }
  finished_transfers_.clear();
  return progressed;
}

bool VerbsAdapter::reap_sends() {
  std::array<ibv_wc, batch> space;
  const auto completions = harvest(*send_completions_, space);
  for (const ibv_wc& completion : completions) {
    if (VerbsConnection* connection = find(completion.qp_num)) connection->on_sent(completion);
  }
  return !completions.empty();
}

void VerbsAdapter::reap_all() {
  while (reap_sends()) {
  }
  reap_receives(Delivery::later);
}

void VerbsAdapter::forget_transfers(const VerbsConnection& connection) {
  std::erase_if(finished_transfers_, [&](const auto& read) { return read.first == &connection; });
}

bool VerbsAdapter::reap_receives(Delivery delivery) {
  size_t total = 0;
  for (size_t count = batch; count == batch && total < buffers_.receives.size(); total += count) {
    std::array<ibv_wc, batch> space;
    const auto completions = harvest(*receive_completions_, space);
    for (const ibv_wc& completion : completions) {
      auto& buffer = *reinterpret_cast<FrameBuffer*>(completion.wr_id);
      if (VerbsConnection* connection = find(completion.qp_num))
        connection->on_frame(completion, buffer, delivery);
      if (shares_receives()) buffers_.receives.give_back(buffer);
    }
    count = completions.size();
  }
  if (total == 0 || !shares_receives()) return total != 0;
  if (4 * total >= 3 * buffers_.receives.size()) buffers_.receives.grow(receive_depth_);
  // Reposting in batches keeps it off the path of most lone messages.
  if (8 * buffers_.receives.available() >= buffers_.receives.size()) {
    if (const auto posted = refill_shared_queue(); !posted) break_all(posted.error());
  }
  return true;
}

Result<> VerbsAdapter::refill_shared_queue() {
  while (const size_t count = std::min(batch, buffers_.receives.available())) {
    std::array<FrameBuffer*, batch> buffers;
    for (size_t i = 0; i < count; ++i) buffers[i] = &buffers_.receives.take();
    CANDOR_TRY(post_receives(std::span(buffers).first(count), nullptr));
  }
  return {};
}

Result<> VerbsAdapter::post_receives(std::span<FrameBuffer* const> buffers, ibv_qp* pair) {
  if (buffers.empty()) return {};
  std::array<ibv_sge, batch> parts;
  std::array<ibv_recv_wr, batch> chain;
  for (size_t i = 0; i < buffers.size(); ++i) {
    parts[i] = {reinterpret_cast<uintptr_t>(buffers[i]->bytes), frame_size,
                static_cast<uint32_t>(buffers[i]->key)};
    chain[i] = {reinterpret_cast<uintptr_t>(buffers[i]),
                i + 1 < buffers.size() ? &chain[i + 1] : nullptr, &parts[i], 1};
  }
  ibv_recv_wr* refused = nullptr;
  const int error = pair != nullptr ? ibv_post_recv(pair, chain.data(), &refused)
                                    : ibv_post_srq_recv(receives_.get(), chain.data(), &refused);
  if (error == 0) return {};
  return device_.failed(Code::link_lost, error,
                        fmt::format("ibv_post_{}recv({} buffers of {} bytes)",
                                    pair != nullptr ? "" : "srq_", buffers.size(), frame_size));
}

void VerbsAdapter::read_events() {
  while (const auto event = device_.next_event()) {
    flight::note("asynchronous event {} on queue pair {:#x}", static_cast<int>(event->type),
                 event->queue_pair.value_or(0));
    if (event->queue_pair) {
      if (VerbsConnection* connection = find(*event->queue_pair)) connection->on_event(*event);
      continue;
    }
    // The adapter's retries ride out a port that is down for a moment.
    log_.info("{} reports {}", device_.name(), event->text);
    if (event->type == IBV_EVENT_DEVICE_FATAL || event->type == IBV_EVENT_CQ_ERR ||
        event->type == IBV_EVENT_SRQ_ERR) {
      break_all({.code = Code::link_lost,
                 .step = fmt::format("ibv_get_async_event() gave {}", event->text),
                 .cause = "the adapter, or a queue that all connections share, has failed",
                 .fix = "(administrator) look for the adapter's messages in 'dmesg'",
                 .device = device_.name()});
    }
  }
}

std::span<ibv_wc> VerbsAdapter::harvest(ibv_cq& queue, std::span<ibv_wc> space) {
  const int count = ibv_poll_cq(&queue, static_cast<int>(space.size()), space.data());
  if (count >= 0) [[likely]]
    return space.first(count);
  break_all({.code = Code::link_lost,
             .step = fmt::format("ibv_poll_cq({} entries) returned {}", space.size(), count),
             .device = device_.name()});
  return {};
}

VerbsConnection* VerbsAdapter::find(uint32_t queue_pair) const {
  const auto entry = connections_.find(queue_pair);
  return entry == connections_.end() ? nullptr : entry->second;
}

void VerbsAdapter::break_all(const Failure& failure) {
  if (!failure_) failure_ = failure;
  for (const auto& [number, connection] : connections_) connection->break_off({failure});
}

}  // namespace candor::link
