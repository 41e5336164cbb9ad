// Bytes that lie in one block of memory or in several, seen as one sequence.
#pragma once

#include <sys/uio.h>

#include "netmod/link/bytes.h"

namespace candor::link {

// Finds offsets in a list that somebody else owns. Each search starts where the last one ended.
class BlockList {
 public:
  BlockList() = default;
  explicit BlockList(const iovec* first) : block_(first) {}

  // To the end of the block that holds `offset`.
  std::span<std::byte> run_at(size_t offset) {
    while (offset < start_) start_ -= (--block_)->iov_len;
    while (offset - start_ >= block_->iov_len) start_ += (block_++)->iov_len;
    return std::span(static_cast<std::byte*>(block_->iov_base), block_->iov_len)
        .subspan(offset - start_);
  }

 private:
  const iovec* block_ = nullptr;
  size_t start_ = 0;
};

// A view. Like iovec, it serves both directions, so it does not keep `const`.
class Blocks {
 public:
  Blocks() = default;
  template <std::convertible_to<Bytes> Contiguous>
  Blocks(Contiguous&& bytes)  // NOLINT(bugprone-forwarding-reference-overload)
      : start_(reinterpret_cast<uintptr_t>(Bytes(bytes).data())), size_(Bytes(bytes).size()) {}
  Blocks(BlockList& list, size_t size) : list_(&list), size_(size) {}

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  bool is_contiguous() const { return list_ == nullptr; }

  Blocks first(size_t size) const { return {list_, start_, size}; }
  Blocks after(size_t skipped) const { return {list_, start_ + skipped, size_ - skipped}; }

  // As much as is contiguous from the start.
  std::span<std::byte> run() const {
    if (is_contiguous() || empty()) return {reinterpret_cast<std::byte*>(start_), size_};
    const auto run = list_->run_at(start_);
    return run.first(std::min(run.size(), size_));
  }

  // Lists its runs until `parts` is full, and returns the bytes that it has listed.
  size_t list(std::span<iovec> parts, size_t& count) const {
    size_t listed = 0;
    while (listed < size_ && count < parts.size()) {
      const auto next = after(listed).run();
      parts[count++] = {next.data(), next.size()};
      listed += next.size();
    }
    return listed;
  }

  void fill_from(const std::byte* from) const {
    for (size_t done = 0; done < size_;) {
      const auto next = after(done).run();
      copy_bytes({from + done, next.size()}, next.data());
      done += next.size();
    }
  }

 private:
  Blocks(BlockList* list, uintptr_t start, size_t size) : list_(list), start_(start), size_(size) {}

  BlockList* list_ = nullptr;
  uintptr_t start_ = 0;  // an offset into the list, or else an address
  size_t size_ = 0;
};

}  // namespace candor::link
