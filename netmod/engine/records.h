// The records that make up a stream: a Prefix, a body whose type the kind gives, and a payload.
// Nothing is aligned, and both ends have the same byte order.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>

#include "netmod/candor.h"
#include "netmod/link/outbox.h"

namespace candor::engine {

using link::Bytes;
using link::copy_bytes;

enum class Kind : uint8_t {
  eager,
  synchronous,
  announce,
  active,
  active_announce,
  offer,
  resume,
  data,
  credit,
  goodbye,
  put,
  get,
  got,
  key_request,
  key_reply
};

enum Flag : uint8_t {
  sealed = 1,     // the payload was lent, so an Outbox::Seal follows it
  offered = 2,    // Offers follow this announcement unasked
  held_back = 4,  // announced only for lack of credit: fetch it without waiting for a match
  by_stream = 8,  // of Resume: send the rest as Data
  afresh = 16,    // of Resume: the offers so far are void
};

struct Prefix {
  Kind kind;
  uint8_t flags;
  uint16_t body_size;
  uint32_t payload_size;
};

struct Label {
  candor_envelope envelope;
  uint32_t marks;
};

// A message with its payload.
struct Eager {
  static constexpr Kind kind = Kind::eager;
  Label label;
};

// The same, answered with an empty Resume when it matches.
struct Synchronous {
  static constexpr Kind kind = Kind::synchronous;
  Label label;
  uint64_t send;
};

// A message whose payload stays with the sender for now.
struct Announce {
  static constexpr Kind kind = Kind::announce;
  Label label;
  uint64_t send;
  uint64_t size;
};

// In both of these, the handler's own header follows the body.
struct Active {
  static constexpr Kind kind = Kind::active;
  int32_t handler;
};

struct ActiveAnnounce {
  static constexpr Kind kind = Kind::active_announce;
  int64_t handler;
  uint64_t send;
  uint64_t size;
};

// The next piece of an announced payload is registered and may be read.
struct Offer {
  static constexpr Kind kind = Kind::offer;
  uint64_t send;
  uint64_t address;
  uint64_t size;
  uint64_t key;
  uint32_t epoch;     // a key is good only on the connection for which it was made
  uint32_t restarts;  // how many `afresh` Resumes the sender had seen
};

// The receiver has the first `done` bytes of the `wanted` that fit. It names no other state, so a
// transfer can restart from it on a new connection. When the two are equal, the send is over.
struct Resume {
  static constexpr Kind kind = Kind::resume;
  uint64_t send;
  uint64_t done;
  uint64_t wanted;
};

// The next piece of an announced payload, through the stream itself.
struct Data {
  static constexpr Kind kind = Kind::data;
  uint64_t send;
  uint64_t offset;
};

// The peer may send this many more bytes that have no matching receive.
struct Credit {
  static constexpr Kind kind = Kind::credit;
  uint64_t bytes;
};

// The sender is in MPI_Finalize, so the end of its connection is no failure.
struct Goodbye {
  static constexpr Kind kind = Kind::goodbye;
  uint8_t unused;
};

// A byte of a window, at its base + displacement * its unit + offset.
struct Place {
  uint64_t window;
  int64_t displacement;
  int64_t offset;
};

// The payload goes there.
struct Put {
  static constexpr Kind kind = Kind::put;
  Place place;
};

// Each is answered, in order, by a Got with the bytes. So one of no size confirms earlier Puts.
struct Get {
  static constexpr Kind kind = Kind::get;
  Place place;
  uint64_t size;
};

struct Got {
  static constexpr Kind kind = Kind::got;
  uint8_t unused;
};

// Asks for a key to the memory at `place`, or takes back the keys to some bytes from there.
struct KeyRequest {
  static constexpr Kind kind = Kind::key_request;
  Place place;
  uint64_t revoked_bytes;
  uint64_t serial;
};

struct KeyReply {
  static constexpr Kind kind = Kind::key_reply;
  uint64_t serial;
  uint64_t base;
  uint64_t unit;
  uint64_t begin;  // of the addresses for which this holds
  uint64_t end;
  uint64_t remote_address;  // of `begin`
  uint64_t key;
  uint32_t epoch;
  uint32_t granted;  // otherwise those bytes are reached by Put and Get
};

// What a message costs in credit: its payload, and the receiver's bookkeeping.
constexpr uint64_t charge_for(uint64_t size) { return size + 256; }
constexpr uint64_t first_credit = uint64_t{128} << 10;
constexpr size_t longest_payload = size_t{1} << 30;

// Writes a record up to its payload, and returns the `room` that follows it in the outbox.
template <typename Body>
std::byte* write_head(link::Outbox& outbox, const Body& body, uint8_t flags, size_t payload_size,
                      Bytes header = {}, size_t room = 0) {
  static_assert(std::has_unique_object_representations_v<Body>, "padding would leak memory");
  const Prefix prefix{Body::kind, flags, static_cast<uint16_t>(sizeof body + header.size()),
                      static_cast<uint32_t>(payload_size)};
  std::byte* at = outbox.append(sizeof prefix + prefix.body_size + room);
  std::memcpy(at, &prefix, sizeof prefix);
  std::memcpy(at + sizeof prefix, &body, sizeof body);
  return copy_bytes(header, at + sizeof prefix + sizeof body);
}

template <typename Body>
void write_record(link::Outbox& outbox, const Body& body, uint8_t flags = 0, Bytes payload = {},
                  Bytes header = {}) {
  copy_bytes(payload, write_head(outbox, body, flags, payload.size(), header, payload.size()));
}

// The head of a payload that the kernel takes from the user's buffer is padded to this size. It
// copies to the start of a page, and some AMD processors copy at a fraction of their speed between
// page offsets that differ by less than 32. Large buffers mostly start at an offset of 0 to 128.
constexpr size_t padded_head_size = 192;

template <typename Body>
void write_padded_head(link::Outbox& outbox, const Body& body, uint8_t flags, size_t payload_size,
                       Bytes header = {}) {
  std::array<std::byte, padded_head_size - sizeof(Prefix) - sizeof body> padded{};
  if (header.size() < padded.size()) {
    copy_bytes(header, padded.data());
    header = padded;
  }
  write_head(outbox, body, flags, payload_size, header);
}

// `payload` stays where it is until the outbox returns `owner`.
template <typename Body>
void lend_record(link::Outbox& outbox, const Body& body, link::Blocks payload, void* owner,
                 Bytes header = {}) {
  write_padded_head(outbox, body, sealed, payload.size(), header);
  outbox.lend(payload, owner);
}

inline Bytes bytes_at(const void* data, size_t size) {
  return {static_cast<const std::byte*>(data), size};
}

// A buffer as candor.h gives it. The view may refer to `list`.
inline link::Blocks view_of(const void* data, size_t size, bool in_blocks, link::BlockList& list) {
  if (!in_blocks) return bytes_at(data, size);
  return {list = link::BlockList(static_cast<const iovec*>(data)), size};
}

struct Record {
  Prefix prefix;
  Bytes body;
  const std::byte* payload;  // null if it has yet to arrive

  bool has(Flag flag) const { return (prefix.flags & flag) != 0; }
};

}  // namespace candor::engine
