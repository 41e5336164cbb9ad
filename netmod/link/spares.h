// Large blocks of memory pass from one use to the next. An idle peer then holds little, and a busy
// one is spared the page faults that follow when malloc returns memory to the kernel.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

namespace candor::link {

struct Storage {
  std::unique_ptr<std::byte[]> bytes;
  size_t capacity = 0;
};

class Spares {
 public:
  // Blocks up to this size are left to malloc.
  static constexpr size_t small_block = 1024;

  // At least `size` bytes, and at most `most`.
  Storage take(size_t size, size_t most = SIZE_MAX) {
    // The newest is the warmest, and likely to be as large as this burst will need.
    const auto spare = std::find_if(blocks_.rbegin(), blocks_.rend(), [&](const Storage& each) {
      return each.capacity >= size && each.capacity <= most;
    });
    if (size <= small_block || spare == blocks_.rend())
      return {std::make_unique_for_overwrite<std::byte[]>(size), size};
    Storage taken = std::move(*spare);
    blocks_.erase(std::next(spare).base());
    return taken;
  }

  void give_back(Storage block) {
    if (block.capacity <= small_block || block.capacity > largest_block) return;
    if (blocks_.size() == most_blocks) blocks_.erase(blocks_.begin());
    blocks_.push_back(std::move(block));
  }

 private:
  static constexpr size_t largest_block = size_t{4} << 20;
  static constexpr size_t most_blocks = 8;

  std::vector<Storage> blocks_;
};

}  // namespace candor::link
