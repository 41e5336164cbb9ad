#include <random>

#include "tests/regcache/allocations.h"
#include "tests/regcache/fake_host.h"

namespace candor::regcache {
namespace {

using CacheTest = FakeHost;
using Kind = Change::Kind;

TEST_F(CacheTest, AHitVerifiesOnceAndAllocatesNothing) {
  const uint32_t key = use(fake_pages(0, 8));
  const size_t before = allocations_by_this_thread();
  const uint32_t inner_key = use(fake_pages(2, 3));
  EXPECT_EQ(allocations_by_this_thread(), before);
  EXPECT_EQ(inner_key, key);
  EXPECT_EQ(watch.verify_calls, 1);
}

TEST_F(CacheTest, WithoutAWatchNothingIsKept) {
  cache.emplace(adapter, host_with_memlock(unlimited), nullptr, listener, listener.log);
  EXPECT_NE(use(fake_pages(0, 8)), use(fake_pages(0, 8)));
  EXPECT_TRUE(adapter.live.empty());
}

TEST_F(CacheTest, UnwatchableMemoryIsNotKeptAndIsSeldomExamined) {
  watch.covered = watch.watchable = false;
  for (int i = 0; i < 1000; ++i) use(fake_pages(0, 8));
  EXPECT_EQ(adapter.attempts, 1000);
  EXPECT_LT(watch.watch_calls, 25);
}

TEST_F(CacheTest, ARegionThatCannotBeVerifiedIsBypassed) {
  const uint32_t key = use(fake_pages(0, 8));
  watch.intact = false;
  EXPECT_NE(use(fake_pages(0, 8)), key);
  watch.intact = true;
  EXPECT_EQ(use(fake_pages(0, 8)), key);
}

TEST_F(CacheTest, AChangeThatArrivesDuringVerificationCounts) {
  struct LateWatch : ScriptedWatch {
    bool verify(Range pages) override {
      changes.push_back({Kind::unmapped, pages});
      return true;
    }
  } late;
  cache.emplace(adapter, host_with_memlock(unlimited), &late, listener, listener.log);
  EXPECT_NE(use(fake_pages(0, 8)), use(fake_pages(0, 8)));
}

TEST_F(CacheTest, ADiscardThatBeginsAsWatchingStartsPreventsCaching) {
  struct LateWatch : ScriptedWatch {
    bool watch(Range pages) override {
      if (!changes.empty()) return false;
      changes.push_back({Kind::discarded, pages});
      return true;
    }
  } late;
  cache.emplace(adapter, host_with_memlock(unlimited), &late, listener, listener.log);
  use(fake_pages(0, 8));
  EXPECT_TRUE(adapter.live.empty());
}

TEST_F(CacheTest, ANewMappingIsWatchedFromItsSecondUse) {
  watch.covered = false;
  use(fake_pages(0, 8));
  EXPECT_EQ(watch.watch_calls, 0);
  EXPECT_EQ(use(fake_pages(0, 8)), use(fake_pages(0, 8)));
}

TEST_F(CacheTest, FreshBuffersAtOneAddressAreSeldomWatchedButReuseIsStillFound) {
  watch.covered = false;
  for (int i = 0; i < 1000; ++i) {
    use(fake_pages(0, 8));
    watch.changes.push_back({Kind::unmapped, fake_pages(0, 8)});
  }
  EXPECT_LT(watch.watch_calls, 25);
  for (int i = 0; i < 1000; ++i) use(fake_pages(0, 8));
  EXPECT_LE(adapter.attempts, 1000 + 65);
}

TEST_F(CacheTest, LargeBuffersAreWorthWatchingForAFewUses) {
  watch.covered = false;
  const Range buffer = fake_pages(0, 128);
  for (int i = 0; i < 100; ++i) {
    for (int uses = 0; uses < 4; ++uses) use(buffer);
    watch.changes.push_back({Kind::unmapped, buffer});
  }
  EXPECT_EQ(adapter.attempts, 200);
}

TEST_F(CacheTest, OnlyTheRightsAskedForAreGranted) {
  const uint32_t sent = use(fake_pages(0, 8), Access::remote_read);
  const uint32_t received = use(fake_pages(2, 4), Access::local_write);
  EXPECT_EQ(adapter.live.at(sent).access, Access::remote_read);
  EXPECT_EQ(adapter.live.at(received).access, Access::local_write);
  EXPECT_EQ(adapter.live.at(received).range, fake_pages(2, 4));
}

TEST_F(CacheTest, ABufferThatIsSentAndReceivedIsPinnedOnce) {
  use(fake_pages(0, 8), Access::remote_read);
  const uint32_t key = use(fake_pages(0, 8), Access::local_write);
  EXPECT_EQ(use(fake_pages(0, 8), Access::remote_read), key);
  EXPECT_EQ(adapter.peak_bytes, 8 * page_size());
}

TEST_F(CacheTest, RemoteWritesReachExactlyTheTransferAndEndWithIt) {
  use(fake_pages(0, 8), Access::local_write);
  const Range bytes{fake_pages(1, 0).begin + 100, fake_pages(3, 0).begin + 7};
  {
    const Lease lease = acquire(bytes, Access::remote_write).value();
    EXPECT_EQ(adapter.live.at(lease.remote_key()).range, bytes);
  }
  EXPECT_EQ(adapter.live.size(), 1);
}

TEST_F(CacheTest, OverlapsMergeWithoutPinningAPageTwice) {
  use(fake_pages(0, 8));
  const uint32_t key = use(fake_pages(4, 8));
  EXPECT_EQ(adapter.live.at(key).range, fake_pages(0, 12));
  EXPECT_EQ(adapter.peak_bytes, 12 * page_size());
}

TEST_F(CacheTest, NeighboursThatTouchOrShareAPageAreLeftAlone) {
  const uint32_t key = use(fake_pages(8, 8));
  use(fake_pages(0, 8));
  use(fake_pages(15, 8));
  EXPECT_EQ(use(fake_pages(8, 8)), key);
  EXPECT_EQ(adapter.total_bytes, 24 * page_size());
}

TEST_F(CacheTest, MergingStopsAtThePieceSize) {
  const size_t piece_pages = cache->piece_size() / page_size();
  use(fake_pages(0, piece_pages));
  EXPECT_EQ(adapter.live.at(use(fake_pages(8, piece_pages))).range, fake_pages(8, piece_pages));
}

TEST_F(CacheTest, ASlidingWindowCostsLinearWorkAndThenHits) {
  constexpr size_t steps = 1000;
  for (size_t step = 0; step < steps; ++step) use(fake_pages(step, 16));
  EXPECT_LE(adapter.total_bytes, steps * 32 * page_size());
  for (size_t step = 0; step < steps; ++step) use(fake_pages(step, 16));
  EXPECT_EQ(adapter.attempts, steps);
}

TEST_F(CacheTest, ANeighbourThatHasGoneDoesNotFailAMerge) {
  use(fake_pages(0, 8));
  adapter.unmapped = fake_pages(0, 2);
  EXPECT_EQ(adapter.live.at(use(fake_pages(4, 8))).range, fake_pages(4, 8));
}

TEST_F(CacheTest, ARegionInUseOutlivesItsMemory) {
  Lease lease = acquire(fake_pages(0, 8)).value();
  const uint32_t key = lease.local_key();
  watch.changes.push_back({Kind::unmapped, fake_pages(7, 1)});
  EXPECT_NE(use(fake_pages(0, 8)), key);
  EXPECT_TRUE(adapter.live.contains(key));
  lease = Lease();
  EXPECT_FALSE(adapter.live.contains(key));
}

TEST_F(CacheTest, ALeaseVanishesOnlyWithItsOwnPages) {
  use(fake_pages(0, 8));
  Lease low = acquire(fake_pages(0, 4)).value();
  Lease high = acquire(fake_pages(4, 4)).value();
  watch.changes.push_back({Kind::discarded, fake_pages(4, 1)});
  EXPECT_FALSE(low.buffer_vanished());
  EXPECT_TRUE(high.buffer_vanished());
  watch.changes.push_back({Kind::unmapped, fake_pages(3, 1)});
  EXPECT_TRUE(low.buffer_vanished());
  EXPECT_FALSE(acquire(fake_pages(0, 4))->buffer_vanished());
}

TEST_F(CacheTest, UnfitBuffersFailWithoutEvictingOrWarning) {
  use(fake_pages(0, 8));
  adapter.unmapped = fake_pages(100, 1);
  EXPECT_EQ(acquire(fake_pages(100, 1)).error().error_number, EFAULT);
  EXPECT_EQ(acquire(fake_pages(0, 0)).error().error_number, EINVAL);
  EXPECT_EQ(cache->acquire(fake_pages(0, 1).address(), SIZE_MAX - 9, Access::local_read)
                .error()
                .error_number,
            EINVAL);
  EXPECT_EQ(adapter.live.size(), 1);
  EXPECT_TRUE(listener.warnings.empty());
}

TEST_F(CacheTest, RandomUseAlwaysGetsAFreshRegionThatFits) {
  constexpr size_t pages = 256;
  const size_t memlock = 128 * page_size();
  restart(host_with_memlock(memlock));
  std::mt19937 random(1);
  std::array<uint32_t, pages> last_key_before_change{};
  std::array<Lease, 4> leases;
  for (int step = 0; step < 20000; ++step) {
    const size_t count = 1 + random() % 12;
    const size_t first = random() % (pages - count);
    const Range range = fake_pages(first, count);
    const auto keys = std::span(last_key_before_change).subspan(first, count);
    if (random() % 16 == 0) {
      watch.changes.push_back({static_cast<Kind>(random() % 3), range});
      std::ranges::fill(keys, adapter.attempts);
      continue;
    }
    const auto access = static_cast<Access>(random() % 4);
    Lease& lease = leases[random() % leases.size()];
    lease = Lease();
    lease = acquire(range, access).value();
    const auto& region = adapter.live.at(lease.local_key());
    ASSERT_TRUE(region.range.contains(range) && allows(region.access, access)) << step;
    ASSERT_GT(lease.local_key(), std::ranges::max(keys)) << step;
  }
  EXPECT_LE(adapter.peak_bytes, memlock);
  EXPECT_LT(adapter.attempts, 18000);
  leases = {};
  cache->shed();
  EXPECT_TRUE(adapter.live.empty());
}

}  // namespace
}  // namespace candor::regcache
