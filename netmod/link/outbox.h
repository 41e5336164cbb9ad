// The bytes on their way to one peer. A byte's position in the stream is its sequence number:
//
//     released()            sent()              end()
//         | kept for replay   | not yet on a link |
//
// Small payloads are copied in. Large ones are lent, and stay in the user's buffer.
#pragma once

#include <cstdint>
#include <list>
#include <span>
#include <utility>

#include "netmod/link/blocks.h"
#include "netmod/link/spares.h"

namespace candor::link {

class Outbox {
 public:
  struct Piece {
    Blocks bytes;
    bool lent = false;
  };

  // The byte that follows each loan.
  enum Seal : uint8_t { spoiled, intact };

  explicit Outbox(Spares& spares) : spares_(spares) {}

  uint64_t released() const { return released_; }
  uint64_t sent() const { return sent_; }
  uint64_t end() const { return end_; }
  uint64_t unsent() const { return end_ - sent_; }

  // The space is to be filled before any other call.
  std::byte* append(size_t size) {
    if (size > storage_.capacity - tail_) [[unlikely]]
      make_room(size);
    end_ += size;
    return storage_.bytes.get() + std::exchange(tail_, tail_ + size);
  }

  // Appends `bytes`, which `send` can take from where they are. Only what is not released by then
  // is copied, and that while the rest is on its way. `send` must append nothing.
  template <typename Send>
  void send_then_copy(Bytes bytes, Send send) {
    uncopied_ = bytes;
    end_ += bytes.size();
    send();
    const Bytes rest = std::exchange(uncopied_, {});
    end_ -= rest.size();
    copy_bytes(rest, append(rest.size()));
  }

  // Appends `bytes`, which must not be empty, and a Seal.
  void lend(Blocks bytes, void* owner);

  // From `position` to where the bytes are next in another place. It is empty at end().
  Piece piece_at(uint64_t position) const;

  // Replaces the loan at `position`, whose memory has gone, with zeros. Returns its owner.
  void* spoil(uint64_t position);

  void mark_sent(size_t size) { sent_ += size; }

  // Forgets the bytes before `position`, and calls `returned` with each finished loan's owner.
  template <typename Returned>
  void release(uint64_t position, Returned returned) {
    while (void* owner = release_next(position)) returned(owner);
  }

  // For a new connection: sends again from the first byte that the peer lacks, if that is kept.
  bool rewind(uint64_t received_by_peer);

 private:
  struct Loan {
    uint64_t position;
    Blocks bytes;
    void* owner;
    bool spoiled = false;
  };

  void* release_next(uint64_t position);
  void make_room(size_t size);
  uint64_t start_of_uncopied() const { return end_ - uncopied_.size(); }

  Spares& spares_;
  Storage storage_;
  size_t head_ = 0;  // the index of the first copied byte that is kept
  size_t tail_ = 0;
  uint64_t released_ = 0;
  uint64_t sent_ = 0;
  uint64_t end_ = 0;
  std::list<Loan> loans_;
  Bytes uncopied_;  // the last bytes, during send_then_copy()
};

}  // namespace candor::link
