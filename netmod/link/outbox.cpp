#include "netmod/link/outbox.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace candor::link {
namespace {

constexpr size_t idle_capacity = Spares::small_block;

std::array<std::byte, size_t{64} << 10> zeros;

}  // namespace

void Outbox::lend(Blocks bytes, void* owner) {
  loans_.push_back({end_, bytes, owner});
  end_ += bytes.size();
  *append(1) = std::byte{intact};
}

Outbox::Piece Outbox::piece_at(uint64_t position) const {
  if (position >= start_of_uncopied()) return {uncopied_.last(end_ - position)};
  // Copied bytes fill the gaps between loans; `copied` is the one at stream position `from`.
  const std::byte* copied = storage_.bytes.get() + head_;
  uint64_t from = released_;
  for (const Loan& loan : loans_) {
    if (position < loan.position)
      return {Bytes(copied + (position - from), loan.position - position)};
    copied += loan.position - from;
    from = loan.position + loan.bytes.size();
    if (position >= from) continue;
    if (loan.spoiled) return {Bytes(zeros).first(std::min(zeros.size(), from - position)), true};
    return {loan.bytes.after(position - loan.position), true};
  }
  return {Bytes(copied + (position - from), start_of_uncopied() - position)};
}

void* Outbox::spoil(uint64_t position) {
  const auto loan = std::ranges::find_if(loans_, [position](const Loan& each) {
    return position < each.position + each.bytes.size();
  });
  loan->spoiled = true;
  const std::byte* seal = piece_at(loan->position + loan->bytes.size()).bytes.run().data();
  storage_.bytes[seal - storage_.bytes.get()] = std::byte{spoiled};
  return loan->owner;
}

bool Outbox::rewind(uint64_t received_by_peer) {
  if (received_by_peer < released_ || received_by_peer > sent_) return false;
  sent_ = received_by_peer;
  return true;
}

// Stops early, and returns the owner, each time that a loan is finished.
void* Outbox::release_next(uint64_t position) {
  if (!loans_.empty() && loans_.front().position < position) {
    Loan& loan = loans_.front();
    const size_t gone = std::min(loan.bytes.size(), position - loan.position);
    head_ += loan.position - released_;
    released_ = loan.position += gone;
    loan.bytes = loan.bytes.after(gone);
    if (!loan.bytes.empty()) return nullptr;
    void* owner = loan.owner;
    loans_.pop_front();
    return owner;
  }
  const uint64_t end_of_copied = std::min(position, start_of_uncopied());
  head_ += end_of_copied - released_;
  uncopied_ = uncopied_.subspan(position - end_of_copied);
  released_ = position;
  if (head_ == tail_) {
    head_ = tail_ = 0;
    if (storage_.capacity > idle_capacity) spares_.give_back(std::exchange(storage_, {}));
  }
  return nullptr;
}

void Outbox::make_room(size_t size) {
  const size_t kept = tail_ - head_;
  const size_t needed = 2 * kept + size;  // so that moving what is kept costs O(1) a byte
  if (needed <= storage_.capacity) {
    std::memmove(storage_.bytes.get(), storage_.bytes.get() + head_, kept);
  } else {
    Storage larger = spares_.take(std::bit_ceil(std::max(needed, idle_capacity)));
    std::copy_n(storage_.bytes.get() + head_, kept, larger.bytes.get());
    spares_.give_back(std::exchange(storage_, std::move(larger)));
  }
  head_ = 0;
  tail_ = kept;
}

}  // namespace candor::link
