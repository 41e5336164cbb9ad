#include "netmod/link/link.h"

#include "netmod/link/guarded_copy.h"

namespace candor::link {

size_t Stream::copy_unsent(std::span<std::byte> space, bool& ends_loan) {
  size_t size = 0;
  while (size < std::min(space.size(), outbox.unsent())) {
    const auto [bytes, lent] = outbox.piece_at(outbox.sent() + size);
    const size_t count = std::min(bytes.size(), space.size() - size);
    if (!lent) {
      copy_bytes(bytes.run().first(count), &space[size]);
    } else if (!copy_from_user(&space[size], bytes.first(count))) {
      loan_vanished(outbox.spoil(outbox.sent() + size));
      continue;
    }
    ends_loan |= lent && count == bytes.size();
    size += count;
  }
  return size;
}

}  // namespace candor::link
