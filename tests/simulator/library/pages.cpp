#include "tests/simulator/library/pages.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <linux/io_uring.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <fstream>
#include <numeric>

#include "tests/simulator/library/calls.h"

namespace simulator {
namespace {

constexpr unsigned pin_slots = 1 << 14;  // io_uring's limit
const size_t page_bytes = getpagesize();
std::atomic<uint64_t> pages_locked = 0;  // overlaps count twice, as in the kernel

// CAP_IPC_LOCK counts only in the first user namespace, which maps every id.
bool is_exempt_from_memlock() {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3};
  std::array<__user_cap_data_struct, 2> sets{};
  syscall(SYS_capget, &header, sets.data());
  uint64_t ids = 0;
  std::ifstream("/proc/self/uid_map") >> ids >> ids >> ids;
  return (sets[0].effective >> CAP_IPC_LOCK & 1) != 0 && ids == UINT32_MAX;
}

void check_memlock(uint64_t more_pages) {
  static const bool exempt = is_exempt_from_memlock();
  rlimit limit{};
  if (exempt || getrlimit(RLIMIT_MEMLOCK, &limit) != 0) return;
  require(limit.rlim_cur != 0, EPERM);
  require(pages_locked + more_pages <= limit.rlim_cur / page_bytes, ENOMEM);
}

// Frame numbers read as 0 for an absent page, and without CAP_SYS_ADMIN.
bool read_frames(pid_t process, uint64_t first_page, std::span<uint64_t> frames) {
  // A few stay open: this process's own, and those of its busiest peers.
  thread_local std::array<std::pair<pid_t, candor::Descriptor>, 7> maps;
  auto& [mapped, map] = maps[process % maps.size()];
  if (mapped != process || !map) {
    const std::string name = "/proc/" + std::to_string(process) + "/pagemap";
    map = candor::Descriptor(open(name.c_str(), O_RDONLY | O_CLOEXEC));
    mapped = process;
  }
  const ssize_t bytes =
      pread(map.get(), frames.data(), frames.size_bytes(), first_page * sizeof(uint64_t));
  for (uint64_t& entry : frames) entry = entry >> 63 != 0 ? entry % (uint64_t{1} << 55) : 0;
  return bytes == static_cast<ssize_t>(frames.size_bytes());
}

}  // namespace

Pages::Pages(uintptr_t address, size_t length)
    : first(address / page_bytes), count((address + length - 1) / page_bytes + 1 - first) {}

PinTable::PinTable() {
  io_uring_params parameters{};
  ring_ = candor::Descriptor(static_cast<int>(syscall(SYS_io_uring_setup, 1, &parameters)));
  const io_uring_rsrc_register table{.nr = pin_slots, .flags = IORING_RSRC_REGISTER_SPARSE};
  if (syscall(SYS_io_uring_register, ring_.get(), IORING_REGISTER_BUFFERS2, &table, sizeof table) ==
      0) {
    free_slots_.resize(pin_slots);
    std::iota(free_slots_.rbegin(), free_slots_.rend(), 0);
  }
}

bool PinTable::set(int slot, void* address, size_t length) {
  const iovec buffer{address, length};
  const io_uring_rsrc_update2 update{
      .offset = static_cast<uint32_t>(slot), .data = reinterpret_cast<uintptr_t>(&buffer), .nr = 1};
  return syscall(SYS_io_uring_register, ring_.get(), IORING_REGISTER_BUFFERS_UPDATE, &update,
                 sizeof update) == 1;
}

int PinTable::pin(void* address, size_t length) {
  if (free_slots_.empty() || !set(free_slots_.back(), address, length)) return -1;
  const int slot = free_slots_.back();
  free_slots_.pop_back();
  return slot;
}

void PinTable::unpin(int slot) {
  set(slot, nullptr, 0);
  free_slots_.push_back(slot);
}

LockedPages::LockedPages(uint64_t count) : count_(count) {
  check_memlock(count);
  pages_locked += count;
}

LockedPages::~LockedPages() { pages_locked -= count_; }

LockedPages LockedPages::for_queue(size_t entries, size_t entry_bytes) {
  return LockedPages((std::bit_ceil(entries * entry_bytes) + page_bytes - 1) / page_bytes);
}

PinnedPages::PinnedPages(PinTable& table, void* address, size_t length, bool writable)
    : table_(table), locked_(Pages(reinterpret_cast<uintptr_t>(address), length).count) {
  const Pages pages(reinterpret_cast<uintptr_t>(address), length);
  require(madvise(reinterpret_cast<void*>(pages.first * page_bytes), pages.count * page_bytes,
                  writable ? MADV_POPULATE_WRITE : MADV_POPULATE_READ) == 0,
          EFAULT);
  Shared<uint64_t> frames = share_array<uint64_t>(pages.count);
  slot_ = table_.pin(address, length);
  if (slot_ >= 0 && read_frames(getpid(), pages.first, {frames.get(), pages.count}) &&
      *frames != 0) {
    frames_ = std::move(frames);
  }
}

PinnedPages::~PinnedPages() {
  if (slot_ >= 0) table_.unpin(slot_);
}

bool frames_differ(pid_t process, Pages pages, const uint64_t* frames) {
  std::vector<uint64_t> now(pages.count);
  return read_frames(process, pages.first, now) && !std::equal(now.begin(), now.end(), frames);
}

}  // namespace simulator
