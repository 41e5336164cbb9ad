// Puts records back together from a stream that arrives in arbitrary pieces.
#pragma once

#include <vector>

#include "netmod/engine/records.h"
#include "netmod/link/guarded_copy.h"
#include "netmod/link/link.h"

namespace candor::engine {

struct Message;

// Where a payload that has yet to arrive is to go. Whatever does not fit is dropped.
struct Destination {
  Message* message = nullptr;
  link::Blocks space;
  bool may_vanish = false;
  bool answers_get = false;
};

enum class Arrival { intact, sender_buffer_vanished, own_buffer_vanished };

// A Reader has:
//   bool take_whole(const Record&)         a short cut for a record with its `payload`; if false,
//   Destination on_record(const Record&)   whose result counts if the record has no `payload`
//   void on_payload(const Destination&, size_t size, Arrival)
template <typename Reader>
class Inbox {
 public:
  explicit Inbox(Reader reader) : reader_(reader) {}

  void consume(Bytes bytes) {
    while (!bytes.empty()) {
      if (remaining_ != 0 || awaits_seal_) [[unlikely]] {
        bytes = take_payload(bytes);
      } else if (split_head_.empty() && bytes.size() >= head_size(bytes)) [[likely]] {
        const size_t size = head_size(bytes);
        bytes = take_record(bytes.first(size), bytes.subspan(size));
      } else {
        bytes = take_split_head(bytes);
      }
    }
  }

  // After a large payload another is likely, so only its head is read before its place is known.
  link::Stream::Landing landing() const {
    // The kernel fills one buffer that is in the cache faster than many blocks.
    if (!destination_.space.is_contiguous()) return {};
    const auto space = destination_.space.run();
    const bool between_payloads =
        remaining_ == space.size() && split_head_.size() < padded_head_size;
    if (records_since_bulk_ >= bulk_memory || !between_payloads) return {space};
    return {space, (awaits_seal_ ? 1 : 0) + padded_head_size - split_head_.size()};
  }

  void landed(size_t size) {
    destination_.space = destination_.space.after(std::min(size, destination_.space.size()));
    remaining_ -= size;
    if (remaining_ == 0 && !awaits_seal_) finish_payload();
  }

  void landing_vanished() {
    destination_.space = {};
    arrival_ = Arrival::own_buffer_vanished;
  }

 private:
  static constexpr size_t bulk_size = size_t{24} << 10;
  static constexpr size_t bulk_memory = 3;

  static Prefix prefix_of(Bytes head) {
    Prefix prefix;
    std::memcpy(&prefix, head.data(), sizeof prefix);
    return prefix;
  }

  // As far as `start` reveals it.
  static size_t head_size(Bytes start) {
    return sizeof(Prefix) + (start.size() < sizeof(Prefix) ? 0 : prefix_of(start).body_size);
  }

  [[gnu::always_inline]] Bytes take_record(Bytes head, Bytes rest) {
    Record record{prefix_of(head), head.subspan(sizeof(Prefix)), rest.data()};
    const size_t size = record.prefix.payload_size;
    records_since_bulk_ = size >= bulk_size ? 0 : records_since_bulk_ + 1;
    if (rest.size() >= size && !record.has(sealed)) [[likely]] {
      if (!reader_.take_whole(record)) reader_.on_record(record);
      return rest.subspan(size);
    }
    record.payload = nullptr;
    destination_ = reader_.on_record(record);
    destination_.space = destination_.space.first(std::min(size, destination_.space.size()));
    payload_size_ = remaining_ = size;
    awaits_seal_ = record.has(sealed);
    arrival_ = Arrival::intact;
    return rest;
  }

  Bytes take_split_head(Bytes bytes) {
    const Bytes part =
        bytes.first(std::min(bytes.size(), head_size(split_head_) - split_head_.size()));
    split_head_.insert(split_head_.end(), part.begin(), part.end());
    bytes = bytes.subspan(part.size());
    if (split_head_.size() < head_size(split_head_)) return bytes;
    bytes = take_record(split_head_, bytes);
    split_head_.clear();
    return bytes;
  }

  Bytes take_payload(Bytes bytes) {
    if (remaining_ == 0) {
      if (bytes.front() != std::byte{link::Outbox::intact})
        arrival_ = Arrival::sender_buffer_vanished;
      awaits_seal_ = false;
      finish_payload();
      return bytes.subspan(1);
    }
    const size_t size = std::min(bytes.size(), remaining_);
    const link::Blocks kept = destination_.space.first(std::min(size, destination_.space.size()));
    if (!destination_.may_vanish) {
      kept.fill_from(bytes.data());
    } else if (!link::copy_to_user(kept, bytes.data())) {
      landing_vanished();
    }
    landed(size);
    return bytes.subspan(size);
  }

  void finish_payload() {
    reader_.on_payload(std::exchange(destination_, {}), payload_size_, arrival_);
  }

  Reader reader_;
  std::vector<std::byte> split_head_;
  Destination destination_;
  size_t payload_size_ = 0;
  size_t remaining_ = 0;
  size_t records_since_bulk_ = bulk_memory;
  bool awaits_seal_ = false;
  Arrival arrival_ = Arrival::intact;
};

}  // namespace candor::engine
