#include "netmod/engine/buffer_faults.h"

#include <fmt/format.h>

#include <boost/container_hash/hash.hpp>

#include "netmod/link/guarded_copy.h"

namespace candor::engine {
namespace {

constexpr size_t end_size = 64;
constexpr size_t chunk_size = 8192;

template <typename Copy>
std::optional<size_t> fingerprint(Bytes buffer, BufferCheck check, Copy copy) {
  size_t hash = 0;
  const auto add = [&](Bytes part) {
    std::array<char, chunk_size> chunk;
    if (!copy(reinterpret_cast<std::byte*>(chunk.data()), part)) return false;
    boost::hash_combine(hash, std::hash<std::string_view>()({chunk.data(), part.size()}));
    return true;
  };
  if (check == BufferCheck::ends && buffer.size() >= end_size) {
    return add(buffer.first(end_size)) && add(buffer.last(end_size)) ? std::optional(hash)
                                                                     : std::nullopt;
  }
  for (size_t at = 0; at < buffer.size(); at += chunk_size) {
    if (!add(buffer.subspan(at, std::min(chunk_size, buffer.size() - at)))) return std::nullopt;
  }
  return hash;
}

Failure buffer_fault(const BufferUse& use, std::string_view what, SourceLocation location) {
  const std::string_view operation = use.role == CANDOR_SEND ? "send" : "receive";
  return {.code = Code::buffer_freed_in_flight,
          .step = fmt::format("checking the buffer at {}+{}", fmt::ptr(use.buffer.data()),
                              use.buffer.size()),
          .cause = fmt::format("the buffer of a {} was {} before the {} had finished", operation,
                               what, operation),
          .during = use.during,
          .location = location};
}

}  // namespace

const candor_error buffer_fault_error{candor_error::CANDOR_BUFFER_FAULT,
                                      "Candor: a buffer at one end was freed while its transfer "
                                      "was running (buffer-freed-in-flight)"};

size_t first_fingerprint(Bytes buffer, BufferCheck check) {
  return fingerprint(buffer, check,
                     [](std::byte* to, Bytes from) {
                       return std::memcpy(to, from.data(), from.size()) != nullptr;
                     })
      .value_or(0);
}

std::optional<size_t> last_fingerprint(Bytes buffer, BufferCheck check) {
  return fingerprint(buffer, check, link::copy_from_user);
}

Failure buffer_unmapped(const BufferUse& use, SourceLocation location) {
  return buffer_fault(use, "unmapped", location);
}

Failure buffer_changed(const BufferUse& use, SourceLocation location) {
  return buffer_fault(use, "freed or overwritten", location);
}

}  // namespace candor::engine
