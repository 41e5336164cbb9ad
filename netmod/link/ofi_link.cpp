#include "netmod/link/ofi_link.h"

#include <fmt/format.h>
#include <sys/random.h>

#include <cstring>

namespace candor::link {
namespace {

using regcache::Access;

static_assert(ofi::longest_frame <= frame_size);
constexpr size_t longest_transfer = size_t{1} << 30;

struct OfiRegion final : regcache::Pinned {
  ofi::Owned<fid_mr> region;
};

Result<> checked(int status, const char* call, SourceLocation location = SourceLocation::here()) {
  if (status == 0) return {};
  return ofi::failed(Code::no_rdma, status, call, location);
}

template <typename T, typename Open>
Result<> make(ofi::Owned<T>& into, const char* call, Open open,
              SourceLocation location = SourceLocation::here()) {
  T* object = nullptr;
  return checked(open(&object), call, location).map([&] { into.reset(object); });
}

}  // namespace

Result<std::unique_ptr<RdmaLink>> OfiLink::create(Context context) {
  auto provider = ofi::choose_provider(context.settings);
  CANDOR_TRY(provider);
  return std::unique_ptr<RdmaLink>(new OfiLink(context, std::move(*provider)));
}

OfiLink::OfiLink(Context context, std::shared_ptr<fi_info> provider)
    : RdmaLink(context), provider_(std::move(provider)) {
  ports_->push_back({.device = ofi::describe(*provider_),
                     .mtu = Buffers::proof_size,
                     .read_depth = 1,
                     .addresses = {{connmgr::Fabric::ofi}},
                     .longest_message = static_cast<uint32_t>(
                         std::min(longest_transfer, provider_->ep_attr->max_msg_size))});
}

Result<> OfiLink::open_endpoint() {
  fi_info* info = provider_.get();
  fi_av_attr table{.type = info->domain_attr->av_type};
  fi_cq_attr queue{.format = FI_CQ_FORMAT_MSG};
  // Each request asks for the completion that it needs.
  info->tx_attr->op_flags = 0;
  CANDOR_TRY(
      make(fabric_, "fi_fabric()", [&](auto** made) { return ofi::open_fabric(*info, made); }));
  CANDOR_TRY(make(domain_, "fi_domain()",
                  [&](auto** made) { return fi_domain(fabric_.get(), info, made, nullptr); }));
  CANDOR_TRY(make(addresses_, "fi_av_open()",
                  [&](auto** made) { return fi_av_open(domain_.get(), &table, made, nullptr); }));
  CANDOR_TRY(make(completions_, "fi_cq_open()",
                  [&](auto** made) { return fi_cq_open(domain_.get(), &queue, made, nullptr); }));
  CANDOR_TRY(make(endpoint_, "fi_endpoint()",
                  [&](auto** made) { return fi_endpoint(domain_.get(), info, made, nullptr); }));
  CANDOR_TRY(checked(fi_ep_bind(endpoint_.get(), &addresses_->fid, 0), "fi_ep_bind(addresses)"));
  CANDOR_TRY(checked(fi_ep_bind(endpoint_.get(), &completions_->fid, FI_TRANSMIT | FI_RECV),
                     "fi_ep_bind(completions)"));
  CANDOR_TRY(checked(fi_enable(endpoint_.get()), "fi_enable()"));
  name_.resize(longest_ofi_name);
  size_t length = name_.size();
  CANDOR_TRY(checked(fi_getname(&endpoint_->fid, name_.data(), &length), "fi_getname()"));
  name_.resize(length);

  // Anyone can send to the endpoint, so its numbers must be hard to guess.
  std::array<uint64_t, 2> random{};
  if (getentropy(random.data(), sizeof random) != 0)
    return call_failed(Code::out_of_resources, errno, "getentropy()");
  last_number_ = random[0] & INT32_MAX;
  if (info->domain_attr->mr_key_size >= sizeof last_key_) last_key_ = random[1] >> 1;

  // mr_cnt is only what suits one domain best, and no limit on the adapter.
  auto limits = regcache::gather_limits(info->domain_attr->name, 0, context_.ranks_on_host);
  // A provider that takes unallocated memory pins none.
  if ((info->domain_attr->mr_mode & FI_MR_ALLOCATED) == 0)
    limits.memlock_bytes = regcache::unlimited;
  cache_.emplace(static_cast<Registrar&>(*this), limits, memory_watch(), context_.warnings,
                 context_.log);
  CANDOR_TRY(buffers_.emplace(*cache_).fill(*cache_, info->rx_attr->size));
  post_receives();
  return {};
}

Result<std::unique_ptr<regcache::Pinned>> OfiLink::pin(void* address, size_t length,
                                                       Access access) {
  const uint64_t rights = FI_SEND | FI_WRITE |
                          (allows(access, Access::local_write) ? FI_RECV | FI_READ : 0) |
                          (allows(access, Access::remote_read) ? FI_REMOTE_READ : 0) |
                          (allows(access, Access::remote_write) ? FI_REMOTE_WRITE : 0);
  if (!endpoint_) return ofi::failed(Code::registration_failed, -FI_ESHUTDOWN, "fi_mr_reg()");
  const int mode = provider_->domain_attr->mr_mode;
  auto pinned = std::make_unique<OfiRegion>();
  fid_mr* region = nullptr;
  int status =
      fi_mr_reg(domain_.get(), address, length, rights, 0, ++last_key_, 0, &region, nullptr);
  if (status == 0) pinned->region.reset(region);
  if (status == 0 && (mode & FI_MR_ENDPOINT) != 0) {
    status = fi_mr_bind(region, &endpoint_->fid, 0);
    if (status == 0) status = fi_mr_enable(region);
  }
  if (status != 0) {
    return ofi::failed(
        Code::registration_failed, status,
        fmt::format("fi_mr_reg({}, length={}, access={:#x})", address, length, rights));
  }
  pinned->local_key = reinterpret_cast<uintptr_t>(fi_mr_desc(region));
  pinned->remote_key = fi_mr_key(region);
  if ((mode & FI_MR_VIRT_ADDR) == 0) pinned->origin = reinterpret_cast<uintptr_t>(address);
  return pinned;
}

Result<std::unique_ptr<connmgr::RdmaEnd>> OfiLink::open(Stream& stream, const connmgr::Path& path) {
  if (!opened_) opened_ = open_endpoint();
  if (!*opened_) return Failed(opened_->error());
  return std::make_unique<OfiConnection>(*this, stream, ++last_number_, path.longest_message);
}

Connection& OfiLink::adopt(std::unique_ptr<connmgr::RdmaEnd> end) {
  auto& connection = static_cast<OfiConnection&>(*end.release());
  adopted_[&connection].reset(&connection);
  connection.trust();
  return connection;
}

OfiLink::~OfiLink() {
  try {
    disconnect();
  } catch (const std::exception&) {
    // Memory ran out for arrivals that nobody will read.
  }
}

void OfiLink::disconnect() {
  adopted_.clear();
  close_endpoint();
}

void OfiLink::close_endpoint() {
  // Closing an rxm endpoint that has arrivals to deliver crashes libfabric 1.17.
  constexpr int quiet_enough = 100;
  for (int quiet = 0, polls = 0; quiet < quiet_enough && polls < quiet_enough * quiet_enough;
       ++polls) {
    quiet = reap(Delivery::later) ? 0 : quiet + 1;
  }
  if (fid_ep* endpoint = endpoint_.release(); endpoint != nullptr && fi_close(&endpoint->fid) != 0)
    busy_endpoint_.reset(endpoint);
  requests_.clear();
}

std::optional<connmgr::Trouble> OfiLink::stop(Connection& connection) {
  reap(Delivery::later);
  OfiConnection& stopping = *adopted_.at(&connection);
  auto trouble = stopping.stop();
  // The program is about to get its buffers back, and only this makes the provider let go of them.
  if (std::ranges::any_of(requests_, [&](const OfiRequest& request) {
        return request.connection == stopping.number() && request.done != nullptr;
      })) {
    opened_ = fail(Code::link_lost, "dropping a lost peer's transfers",
                   "libfabric cannot cancel them, so the endpoint that all peers share was closed");
    break_all(opened_->error());
    close_endpoint();
  }
  return trouble;
}

bool OfiLink::poll() {
  bool progressed = reap(Delivery::now);
  if (cache_) cache_->catch_up();
  while (!finished_transfers_.empty()) {
    for (const auto& [number, token] : std::exchange(finished_transfers_, {})) {
      if (OfiConnection* connection = find(number)) connection->deliver_transfer(token);
    }
    progressed = true;
  }
  return progressed;
}

OfiRequest& OfiLink::make_request(uint64_t connection) {
  OfiRequest& request = requests_.emplace_front();
  request.position = requests_.begin();
  request.connection = connection;
  return request;
}

// Most providers move data only inside this call.
bool OfiLink::reap(Delivery delivery) {
  if (!endpoint_ || !buffers_) return false;
  // A stream that is being handed a frame may flush, and later frames must not overtake that one.
  if (std::exchange(reaping_, true)) return false;
  std::array<fi_cq_msg_entry, 16> entries;
  const ssize_t count = fi_cq_read(completions_.get(), entries.data(), entries.size());
  for (ssize_t i = 0; i < count; ++i) {
    on_completion(*static_cast<OfiRequest*>(entries[i].op_context), entries[i].len, delivery);
  }
  if (count == -FI_EAVAIL) {
    on_error();
  } else if (count < 0 && count != -FI_EAGAIN) {
    break_all(ofi::failed(Code::link_lost, count, "fi_cq_read()").value());
  }
  post_receives();
  reaping_ = false;
  return count > 0;
}

void OfiLink::on_completion(OfiRequest& request, size_t length, Delivery delivery) {
  if (request.connection != OfiRequest::any_connection) {
    if (OfiConnection* connection = find(request.connection)) connection->on_done(request);
  } else if (OfiFrameHeader header{}; length >= sizeof header && length <= ofi::longest_frame) {
    std::memcpy(&header, request.frame->bytes, sizeof header);
    if (OfiConnection* connection = find(header.connection)) {
      connection->on_frame(header.position,
                           Bytes(request.frame->bytes, length).subspan(sizeof header), delivery);
    }
  }
  requests_.erase(request.position);
}

// A receive fails if its sender does, and says nothing of which that was.
void OfiLink::on_error() {
  fi_cq_err_entry entry{};
  if (fi_cq_readerr(completions_.get(), &entry, 0) != 1 || entry.op_context == nullptr) return;
  auto& request = *static_cast<OfiRequest*>(entry.op_context);
  if (OfiConnection* connection = find(request.connection)) {
    const char* detail =
        fi_cq_strerror(completions_.get(), entry.prov_errno, entry.err_data, nullptr, 0);
    const std::string call = fmt::format("{}(provider's error {}: {})",
                                         request.frame ? "fi_send" : "fi_read or fi_write",
                                         entry.prov_errno, detail != nullptr ? detail : "unknown");
    connection->break_off(ofi::failed(Code::link_lost, -entry.err, call).value());
  }
  requests_.erase(request.position);
}

void OfiLink::post_receives() {
  while (buffers_->receives.available() != 0) {
    OfiRequest& request = make_request(OfiRequest::any_connection);
    request.frame = buffers_->receives.borrow();
    const ssize_t status = fi_recv(endpoint_.get(), request.frame->bytes, ofi::longest_frame,
                                   as_descriptor(request.frame->key), FI_ADDR_UNSPEC, &request);
    if (status == 0) continue;
    requests_.erase(request.position);
    if (status != -FI_EAGAIN) break_all(ofi::failed(Code::link_lost, status, "fi_recv()").value());
    return;
  }
}

void OfiLink::break_all(const Failure& failure) {
  for (const auto& [number, connection] : connections_) connection->break_off(failure);
}

OfiConnection* OfiLink::find(uint64_t number) const {
  const auto found = connections_.find(number);
  return found != connections_.end() ? found->second : nullptr;
}

}  // namespace candor::link
