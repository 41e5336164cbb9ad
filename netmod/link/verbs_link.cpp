#include "netmod/link/verbs_link.h"

#include <fmt/format.h>

namespace candor::link {
namespace {

using namespace std::chrono_literals;

constexpr auto ports_lifetime = 50ms;
// For adapters that never say that a halted pair has let go of the shared queue, as Soft-RoCE.
constexpr auto longest_closing = 50ms;

verbs::Route route_of(const connmgr::Path& path, const Settings& settings) {
  return {.port = path.local.port,
          .pkey_index = path.local.pkey_index,
          .mtu = path.mtu,
          .remote_lid = path.remote.lid,
          .global = path.global,
          .remote_gid = path.remote.address.gid,
          .gid_index = path.local.address.index,
          .service_level = static_cast<uint8_t>(settings.service_level),
          .traffic_class = static_cast<uint8_t>(settings.traffic_class),
          .timeout = static_cast<uint8_t>(settings.qp_timeout),
          .read_depth = path.read_depth};
}

}  // namespace

const Result<std::vector<connmgr::Port>>& VerbsLink::ports() {
  if (Clock::now() >= ports_expire_) {
    ports_ = hardware_.read_ports();
    ports_expire_ = Clock::now() + ports_lifetime;
  }
  return ports_;
}

// Storage and other jobs use queue pairs too.
int VerbsLink::most_connections() const {
  int most = INT32_MAX;
  for (const verbs::Device& device : hardware_.devices()) {
    most = std::min(most, device.limits().max_qp / 4 * 3 / context_.ranks_on_host);
  }
  return std::max(most, 1);
}

Result<std::unique_ptr<connmgr::RdmaEnd>> VerbsLink::open(Stream& stream,
                                                          const connmgr::Path& path) {
  auto adapter = adapter_named(path.local.device);
  CANDOR_TRY(adapter);
  auto pair = (*adapter)->create_queue_pair();
  if (!pair && !closing_.empty()) {
    closing_.clear();
    pair = (*adapter)->create_queue_pair();
  }
  CANDOR_TRY(pair);
  return std::make_unique<VerbsConnection>(**adapter, stream, std::move(*pair),
                                           route_of(path, context_.settings), path.longest_message);
}

Connection& VerbsLink::adopt(std::unique_ptr<connmgr::RdmaEnd> end) {
  auto& connection = static_cast<VerbsConnection&>(*end.release());
  connections_[&connection].reset(&connection);
  connection.trust();
  return connection;
}

std::optional<connmgr::Trouble> VerbsLink::stop(Connection& connection) {
  auto trouble = connections_.at(&connection)->stop();
  if (trouble) {
    ports_expire_ = {};
    hardware_.forget_partitions();
  }
  return trouble;
}

void VerbsLink::dispose(Connection& stopped) {
  auto connection = std::move(connections_.extract(&stopped).mapped());
  connection->adapter().read_events();
  if (connection->is_drained()) return;
  const auto entry = closing_.insert(closing_.end(), {std::move(connection)});
  entry->deadline = context_.loop.after(longest_closing, [this, entry] { closing_.erase(entry); });
}

void VerbsLink::disconnect() {
  for (const auto& [key, connection] : connections_) connection->abandon();
  connections_.clear();
  closing_.clear();
}

void VerbsLink::check() {
  for (const auto& adapter : adapters_) adapter->reap_sends();
}

bool VerbsLink::poll() {
  bool progressed = false;
  for (const auto& adapter : adapters_) progressed |= adapter->poll();
  return progressed;
}

Result<VerbsAdapter*> VerbsLink::adapter_named(const std::string& name) {
  for (const auto& adapter : adapters_) {
    if (adapter->device().name() == name) return adapter.get();
  }
  const auto device = std::ranges::find(hardware_.devices(), name, &verbs::Device::name);
  if (device == hardware_.devices().end()) {
    return fail(Code::protocol_error, fmt::format("looking for {}", name),
                "the peer chose an adapter that this rank did not offer");
  }

  auto adapter = VerbsAdapter::open(
      *device, {context_.ranks_on_host, memory_watch(),
                adapters_.empty() ? nullptr : &adapters_.front()->registrations(),
                context_.warnings, context_.log});
  CANDOR_TRY(adapter);
  auto events = context_.loop.watch(
      device->event_descriptor(), connmgr::EventLoop::Ready::to_read, [this, &opened = **adapter] {
        opened.read_events();
        closing_.remove_if([](const Closing& each) { return each.connection->is_drained(); });
      });
  CANDOR_TRY(events);
  event_watches_.push_back(std::move(*events));
  return adapters_.emplace_back(std::move(*adapter)).get();
}

}  // namespace candor::link
