// MPI's matching order, in constant time for any mix of wildcards.
//
// A pattern has one of four shapes: exact, any tag, any source, or both. A message matches exactly
// one pattern of each shape, so both queues are hash tables of first-in, first-out chains.
#pragma once

#include <array>
#include <utility>
#include <vector>

#include "netmod/candor.h"
#include "netmod/engine/list.h"

namespace candor::engine {

constexpr unsigned shapes = 4;

constexpr unsigned shape_of(const candor_envelope& pattern) {
  return (pattern.tag == CANDOR_ANY ? 1 : 0) | (pattern.source == CANDOR_ANY ? 2 : 0);
}

constexpr candor_envelope pattern_for(const candor_envelope& message, unsigned shape) {
  return {message.context, shape & 2 ? CANDOR_ANY : message.source,
          shape & 1 ? CANDOR_ANY : message.tag};
}

constexpr bool matches(const candor_envelope& pattern, const candor_envelope& message) {
  return pattern.context == message.context &&
         (pattern.source == message.source || pattern.source == CANDOR_ANY) &&
         (pattern.tag == message.tag || pattern.tag == CANDOR_ANY);
}

// T derives from Hook and has a member `candor_envelope key`.
template <typename T>
class Chains {
 public:
  void add(T& entry) {
    if (++size_ > buckets_.size()) [[unlikely]]
      grow();
    bucket(entry.key).push_back(entry);
  }

  void remove(T& entry) {
    entry.unlink();
    --size_;
  }

  bool empty() const { return size_ == 0; }

  T* first(const candor_envelope& key) {
    if (size_ == 0) return nullptr;
    for (T& entry : bucket(key)) {
      if (entry.key.tag == key.tag && entry.key.source == key.source &&
          entry.key.context == key.context)
        return &entry;
    }
    return nullptr;
  }

 private:
  List<T>& bucket(const candor_envelope& key) {
    const uint64_t hash = static_cast<uint32_t>(key.tag) * 0x9e3779b97f4a7c15 +
                          static_cast<uint32_t>(key.source) * 0xc2b2ae3d27d4eb4f +
                          key.context * 0x165667b19e3779f9ULL;
    return buckets_[hash >> shift_];
  }

  void grow() {
    --shift_;
    auto old = std::exchange(buckets_, std::vector<List<T>>(2 * buckets_.size()));
    for (List<T>& chain : old) {
      chain.clear_and_dispose([this](T* entry) { bucket(entry->key).push_back(*entry); });
    }
  }

  std::vector<List<T>> buckets_{64};
  unsigned shift_ = 64 - 6;
  size_t size_ = 0;
};

struct PostedReceive : candor_operation, Hook {
  uint64_t id;
  candor_envelope key;
  uint64_t order = 0;  // once it is indexed
  int peer;
};

// Messages mostly come in the order of their receives, so these are indexed only once one has not.
class PostedQueue {
 public:
  void add(PostedReceive& receive) { newest_.push_back(receive); }

  void remove(PostedReceive& receive) {
    if (receive.order == 0) return receive.unlink();
    --counts_[shape_of(receive.key)];
    chains_.remove(receive);
  }

  PostedReceive* oldest_match(const candor_envelope& message) {
    if (chains_.empty()) [[likely]] {
      if (newest_.empty()) return nullptr;
      if (matches(newest_.front().key, message)) return &newest_.front();
    }
    return search(message);
  }

 private:
  [[gnu::noinline]] PostedReceive* search(const candor_envelope& message) {
    newest_.clear_and_dispose([this](PostedReceive* receive) {
      receive->order = ++last_order_;
      ++counts_[shape_of(receive->key)];
      chains_.add(*receive);
    });
    PostedReceive* oldest = nullptr;
    for (unsigned shape = 0; shape < shapes; ++shape) {
      if (counts_[shape] == 0) continue;
      PostedReceive* receive = chains_.first(pattern_for(message, shape));
      if (receive != nullptr && (oldest == nullptr || receive->order < oldest->order))
        oldest = receive;
    }
    return oldest;
  }

  List<PostedReceive> newest_;
  Chains<PostedReceive> chains_;
  std::array<size_t, shapes> counts_{};
  uint64_t last_order_ = 0;
};

// The base of what an UnexpectedQueue holds.
struct Unexpected : Hook {
  struct Entry : Hook {
    candor_envelope key;
    Unexpected* message;
  };

  candor_envelope envelope;
  std::array<Entry, shapes> entries;
};

// Messages are indexed under a shape only once the program has used it.
class UnexpectedQueue {
 public:
  void add(Unexpected& message) {
    in_order_.push_back(message);
    for (unsigned shape = 0; shape < shapes; ++shape) {
      if (indexed_[shape]) index(message, shape);
    }
  }

  void remove(Unexpected& message) {
    message.unlink();
    for (unsigned shape = 0; shape < shapes; ++shape) {
      if (indexed_[shape]) chains_.remove(message.entries[shape]);
    }
  }

  Unexpected* oldest_match(const candor_envelope& pattern) {
    return in_order_.empty() ? nullptr : search(pattern);
  }

 private:
  [[gnu::noinline]] Unexpected* search(const candor_envelope& pattern) {
    if (const unsigned shape = shape_of(pattern); !indexed_[shape]) [[unlikely]] {
      indexed_[shape] = true;
      for (Unexpected& message : in_order_) index(message, shape);
    }
    const Unexpected::Entry* entry = chains_.first(pattern);
    return entry != nullptr ? entry->message : nullptr;
  }

  void index(Unexpected& message, unsigned shape) {
    Unexpected::Entry& entry = message.entries[shape];
    entry.key = pattern_for(message.envelope, shape);
    entry.message = &message;
    chains_.add(entry);
  }

  List<Unexpected> in_order_;
  Chains<Unexpected::Entry> chains_;
  std::array<bool, shapes> indexed_{};
};

}  // namespace candor::engine
