#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

namespace candor::link {

using Bytes = std::span<const std::byte>;

// Returns the end of the copy. Past 2 KiB, glibc copies with an instruction that some AMD
// processors run at a third of its speed when the two ends are aligned differently.
inline std::byte* copy_bytes(Bytes from, std::byte* to) {
  constexpr size_t short_copy = 2048;
  while (from.size() > short_copy &&
         (reinterpret_cast<uintptr_t>(from.data()) ^ reinterpret_cast<uintptr_t>(to)) % 8 != 0)
    [[unlikely]] {
      // Not a constant, which the compiler would turn into that same instruction.
      const size_t part = std::min(short_copy, from.size() / 2);
      to = std::copy_n(from.data(), part, to);
      from = from.subspan(part);
    }
  return std::copy_n(from.data(), from.size(), to);
}

}  // namespace candor::link
