#include "netmod/link/frame_pool.h"

#include <fmt/format.h>
#include <sys/mman.h>

namespace candor::link {

Result<PinnedBlock> PinnedBlock::create(regcache::Cache& cache, size_t size,
                                        regcache::Access access) {
  void* bytes = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  if (bytes == MAP_FAILED) {
    const int error = errno;
    return call_failed(Code::out_of_resources, error, fmt::format("mmap({} bytes)", size));
  }
  PinnedBlock block;
  block.mapping_ = {static_cast<std::byte*>(bytes), Unmap{size}};
  // Before Linux 5.9, a fork could leave the adapter with the child's copy of these pages.
  if (madvise(bytes, size, MADV_DONTFORK) != 0) {
    return call_failed(Code::out_of_resources, errno, "madvise(MADV_DONTFORK)");
  }
  auto lease = cache.pin_buffers(bytes, size, access);
  CANDOR_TRY(lease);
  block.lease_ = std::move(*lease);
  return block;
}

void PinnedBlock::Unmap::operator()(std::byte* bytes) const { munmap(bytes, size); }

Result<> FramePool::add(size_t frames) {
  auto block = PinnedBlock::create(cache_, frames * frame_size, access_);
  CANDOR_TRY(block);
  free_.reserve(size() + frames);  // a destructor gives frames back, and must not allocate
  for (size_t i = 0; i < frames; ++i) {
    give_back(buffers_.emplace_back(
        FrameBuffer{block->bytes() + i * frame_size, block->lease().local_key()}));
  }
  blocks_.push_back(std::move(*block));
  return {};
}

bool FramePool::grow(size_t most) {
  constexpr size_t share_of_room = 8;
  if (refused_ || 2 * size() > most ||
      size() * frame_size > cache_.bytes_available() / share_of_room) {
    return false;
  }
  refused_ = !add(size());
  return !refused_;
}

Result<> Buffers::fill(regcache::Cache& cache, size_t most_receives) {
  using regcache::Access;
  constexpr size_t usual = 64;
  size_t frames = std::min(usual, most_receives);
  while (frames > 1 && 3 * frames * frame_size > cache.bytes_available()) frames /= 2;
  CANDOR_TRY(receives.add(frames));
  CANDOR_TRY(sends.add((frames + 1) / 2));
  return PinnedBlock::create(cache, 2 * proof_size, Access::local_write | Access::remote_read)
      .map([this](PinnedBlock block) { proof = std::move(block); });
}

}  // namespace candor::link
