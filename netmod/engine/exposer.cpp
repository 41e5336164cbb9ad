#include "netmod/engine/exposer.h"

#include <fmt/format.h>

#include "diag/counters.h"
#include "diag/flight_recorder.h"

namespace candor::engine {
namespace {

// Registering holds the core's lock, so a huge window is done a part at a time.
constexpr uint64_t largest_part = uint64_t{1} << 30;

std::byte* pointer_to(uint64_t address) { return reinterpret_cast<std::byte*>(address); }

std::pair<const uint64_t, Region>* region_at(Window& window, uint64_t address) {
  auto next = window.regions.upper_bound(address);
  if (next == window.regions.begin()) return nullptr;
  auto& found = *--next;
  return address - found.first < found.second.size ? &found : nullptr;
}

// Attached regions may adjoin.
bool covers(Window& window, uint64_t address, uint64_t size) {
  while (const auto* region = region_at(window, address)) {
    const uint64_t rest = region->first + region->second.size - address;
    if (size <= rest) return true;
    address += rest;
    size -= rest;
  }
  return false;
}

}  // namespace

void Exposer::attach(Window& window, const void* start, size_t size) {
  if (size != 0) window.regions[reinterpret_cast<uintptr_t>(start)].size = size;
}

void Exposer::detach(Window& window, const void* start) {
  const auto region = window.regions.extract(reinterpret_cast<uintptr_t>(start));
  if (!region) return;
  for (Peer* holder : region.mapped().key_holders) {
    ++window.revocations;
    key_requests_.ask(*holder,
                      {{window.id, 0, static_cast<int64_t>(region.key())}, region.mapped().size});
  }
}

std::byte* Exposer::locate(Peer& peer, const char* access, const Place& place, uint64_t size) {
  Window* window = find_window(windows_, place.window);
  const uint64_t address = window != nullptr ? window->layout.address_of(place) : 0;
  if (window != nullptr && covers(*window, address, size)) [[likely]]
    return pointer_to(address);
  Failure failure{.code = Code::outside_window,
                  .step = fmt::format("finding {:#x}+{} in the window", address, size),
                  .cause = "a put or get names bytes that are not in its target's window",
                  .during = fmt::format("rank {}'s {} of {} bytes at displacement {}", peer.rank,
                                        access, size, place.displacement),
                  .checked = "the window has been freed, or has no memory on this rank"};
  if (window != nullptr && !window->regions.empty()) {
    auto nearest = window->regions.upper_bound(address);
    if (nearest != window->regions.begin()) --nearest;
    failure.checked = fmt::format("its nearest memory is {:#x}+{}, and its unit is {} bytes",
                                  nearest->first, nearest->second.size, window->layout.unit);
  }
  peer.broken = true;
  owner_.lose(peer.rank, failure);
  return nullptr;
}

Destination Exposer::on_put(Peer& peer, const Record& record, const Put& put) {
  const size_t size = record.prefix.payload_size;
  peer.one_sided = true;
  ++counters.messages_received;
  counters.bytes_received += size;
  std::byte* start = locate(peer, "put", put.place, size);
  if (start == nullptr) return {};
  if (record.payload == nullptr) return {.space = std::span(start, size)};
  copy_bytes({record.payload, size}, start);
  return {};
}

void Exposer::on_get(Peer& peer, const Get& get) {
  peer.one_sided = true;
  const std::byte* start = get.size != 0 ? locate(peer, "get", get.place, get.size) : nullptr;
  if (peer.broken) return;
  sender_.write_one_sided(peer, Got{}, {start, get.size});
  packer_.flush_soon(peer);
}

// Windows live long, so each may take only half of what is left, and messages still find room.
KeyReply Exposer::grant(Peer& peer, const KeyRequest& request) {
  KeyReply answer{.serial = request.serial, .epoch = peer.rdma() != nullptr ? peer.epoch : 0};
  Window* window = find_window(windows_, request.place.window);
  if (window == nullptr || peer.rdma() == nullptr) return answer;
  answer.base = window->layout.base;
  answer.unit = window->layout.unit;
  const uint64_t address = window->layout.address_of(request.place);
  auto* found = region_at(*window, address);
  if (found == nullptr) return answer;
  auto& [start, region] = *found;
  answer.begin = address - (address - start) % largest_part;
  answer.end = std::min(answer.begin + largest_part, start + region.size);

  regcache::Cache& cache = peer.rdma()->registrations();
  regcache::Lease& lease = region.leases[{answer.begin, &cache}];
  const uint64_t size = answer.end - answer.begin;
  if (!lease && size <= cache.bytes_available() / 2) {
    auto pinned = cache.pin_buffers(pointer_to(answer.begin), size,
                                    regcache::Access::remote_write | regcache::Access::remote_read);
    if (pinned) lease = std::move(*pinned);
  }
  if (!lease) {
    flight::note("no key to {:#x}+{} of a window for rank {}", answer.begin, size, peer.rank);
    return answer;
  }
  region.key_holders.insert(&peer);
  answer.remote_address = lease.remote_address(pointer_to(answer.begin));
  answer.key = lease.remote_key();
  answer.granted = 1;
  return answer;
}

}  // namespace candor::engine
