#include "netmod/link/guarded_copy.h"

#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

namespace candor::link {
namespace {

constexpr size_t longest_copy = size_t{1} << 30;  // the kernel stops short of 2 GiB

// The kernel copies the local side as it does for read(), and pins the remote side. So the user's
// buffer is always the local one: pinning would refuse device memory that is perfectly valid.
// A sandbox may forbid the call, and the copy is then unguarded.
template <typename Call, typename Unguarded>
bool copy_through_kernel(Call call, Unguarded unguarded, Blocks user, std::byte* own) {
  static const pid_t self = getpid();
  while (!user.empty()) {
    std::array<iovec, 32> local;
    size_t count = 0;
    const size_t size = user.first(std::min(user.size(), longest_copy)).list(local, count);
    const iovec remote{own, size};
    const ssize_t copied = call(self, local.data(), count, &remote, 1, 0);
    if (copied != static_cast<ssize_t>(size) && (copied >= 0 || errno == EFAULT)) return false;
    std::byte* next = own;
    for (size_t i = 0; copied < 0 && i < count; next += local[i++].iov_len)
      unguarded(local[i], next);
    own += size;
    user = user.after(size);
  }
  return true;
}

}  // namespace

bool copy_to_user(Blocks to, const std::byte* from) {
  const auto unguarded = [](iovec user, void* own) {
    std::memcpy(user.iov_base, own, user.iov_len);
  };
  return copy_through_kernel(process_vm_readv, unguarded, to, const_cast<std::byte*>(from));
}

bool copy_from_user(std::byte* to, Blocks from) {
  const auto unguarded = [](iovec user, void* own) {
    std::memcpy(own, user.iov_base, user.iov_len);
  };
  return copy_through_kernel(process_vm_writev, unguarded, from, to);
}

}  // namespace candor::link
