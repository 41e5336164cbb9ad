// Copies to or from a buffer that the application may have unmapped.
#pragma once

#include "netmod/link/blocks.h"

namespace candor::link {

// Smaller buffers are not worth a system call, and allocators seldom unmap them.
constexpr size_t large_buffer = size_t{64} << 10;

// False, instead of a crash, if the user's side is not accessible.
bool copy_to_user(Blocks to, const std::byte* from);
bool copy_from_user(std::byte* to, Blocks from);

}  // namespace candor::link
