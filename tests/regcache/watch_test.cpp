// The watch's races, its life and death, and its parts.
#include <poll.h>

#include <fstream>
#include <future>

#include "regcache/journal.h"
#include "regcache/memory_map.h"
#include "regcache/userfault.h"
#include "regcache/watch_table.h"
#include "tests/forbid_userfaultfd.h"
#include "tests/regcache/allocations.h"
#include "tests/regcache/real_memory.h"

namespace candor::regcache {
namespace {

using WatchTest = RealMemory;
using Kind = Change::Kind;
using namespace std::chrono_literals;

TEST_F(WatchTest, AHitAllocatesNothing) {
  ASSERT_TRUE(becomes_cached(buffer));
  const size_t before = allocations_by_this_thread();
  acquire(buffer).buffer_vanished();
  EXPECT_EQ(allocations_by_this_thread(), before);
}

TEST_F(WatchTest, TheProbeSeesAnEventThatNobodyHasRead) {
  const Userfault userfault = Userfault::open().value();
  fill(buffer);
  ASSERT_TRUE(userfault.enrol(buffer));
  EXPECT_EQ(userfault.probe(buffer), Userfault::Probe::intact);
  std::thread other([&] { ::syscall(SYS_munmap, buffer.begin, page_size()); });
  pollfd event{userfault.descriptor(), POLLIN};
  ::poll(&event, 1, -1);
  EXPECT_EQ(userfault.probe(arena.pages(17, 1)), Userfault::Probe::changing);
  EXPECT_EQ(userfault.read_event().range, arena.pages(16, 1));
  other.join();
  EXPECT_EQ(userfault.probe(buffer), Userfault::Probe::changed);
}

// One thread maps over the buffer and waits for the reader; the other sees the new pages at once.
TEST_F(WatchTest, AnAddressThatIsReusedBeforeItsEventIsReadMisses) {
  for (int round = 0; round < 100; ++round) {
    cache.emplace(*adapter, host_with_memlock(unlimited), watch.get(), listener, listener.log);
    ASSERT_TRUE(becomes_cached(buffer));
    const auto* first_byte = static_cast<const char*>(buffer.address());
    const std::jthread other([&] {
      ::syscall(SYS_mmap, buffer.begin, buffer.size(), read_write, private_anonymous | MAP_FIXED,
                -1, 0);
    });
    for (unsigned char resident = 1; resident != 0; std::this_thread::yield()) {
      ::syscall(SYS_mincore, first_byte, page_size(), &resident);
    }
    fill(buffer);
    Lease lease = acquire(buffer);
    ASSERT_EQ(adapter->read(lease, buffer)[0], *first_byte) << round;
    ASSERT_FALSE(lease.buffer_vanished()) << round;
  }
}

// The buffer is at the end of a long range, so its pages go well after the event is read.
TEST_F(WatchTest, RegisteringDuringADiscardLeavesNothingStale) {
  const Range whole = arena.pages(128, 2048);
  const Range tail = arena.pages(128 + 2040, 8);
  for (int round = 0; round < 20; ++round) {
    ASSERT_TRUE(map_at(whole));
    fill(whole);
    ASSERT_TRUE(becomes_cached(tail));
    auto discard = std::async(std::launch::async, advise, whole, MADV_DONTNEED);
    while (!cache->catch_up() && discard.wait_for(0s) != std::future_status::ready) {
    }
    acquire(tail);
    ASSERT_EQ(discard.get(), 0);
    ASSERT_TRUE(sends_new_bytes(tail)) << round;
  }
}

TEST_F(WatchTest, DiscardedPagesAreCachedAgainOnlyAfterTheGracePeriod) {
  ASSERT_TRUE(becomes_cached(buffer));
  const auto earliest = Clock::now() + WatchTable::discard_grace;
  ASSERT_EQ(advise(buffer, MADV_DONTNEED), 0);
  EXPECT_TRUE(becomes_cached(buffer));
  EXPECT_GE(Clock::now(), earliest);  // no load on the machine can break this
}

TEST_F(WatchTest, EveryCacheHearsOfAChange) {
  FakeRegistrar other_adapter;
  Cache other(other_adapter, host_with_memlock(unlimited), watch.get(), listener, listener.log);
  ASSERT_TRUE(becomes_cached(buffer));
  ASSERT_TRUE(other.acquire(buffer.address(), buffer.size(), Access::remote_read));
  ASSERT_EQ(other_adapter.live.size(), 1);
  ASSERT_TRUE(map_at(buffer));
  EXPECT_TRUE(sends_new_bytes(buffer));
  EXPECT_TRUE(other.catch_up());
  EXPECT_TRUE(other_adapter.live.empty());
}

// Kernels that copy pinned pages at fork would forgive a cache that forgot this.
TEST_F(WatchTest, AForkDropsEveryRegionButNoBufferVanishes) {
  ASSERT_TRUE(becomes_cached(buffer));
  Lease lease = acquire(buffer);
  ASSERT_TRUE(in_child([] { return true; }));
  EXPECT_NE(acquire(buffer).local_key(), lease.local_key());
  EXPECT_FALSE(lease.buffer_vanished());
}

TEST_F(WatchTest, AChildCanFreeMemoryAndTheWatchWithoutHarmToItsParent) {
  ASSERT_TRUE(becomes_cached(buffer));
  EXPECT_TRUE(in_child([&] {
    const bool freed = advise(buffer, MADV_DONTNEED) == 0 && map_at(buffer);
    watch.reset();
    return freed;
  }));
  EXPECT_TRUE(becomes_cached(buffer));
  ASSERT_TRUE(map_at(buffer));
  EXPECT_TRUE(sends_new_bytes(buffer));
}

TEST_F(WatchTest, MemoryCanBeFreedAndWatchedAnewAfterTheWatchEnds) {
  ASSERT_TRUE(becomes_cached(buffer));
  cache.reset();
  watch.reset();
  EXPECT_EQ(advise(buffer, MADV_DONTNEED), 0);
  EXPECT_TRUE(MemoryWatch::start().value()->watch(buffer));
}

// The reader then stays for good, so this runs in a process of its own.
TEST_F(WatchTest, MemoryCanBeFreedAfterTheWatchEndsWhileAChildLives) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto free_after_the_end = [&] {
    const bool cached = becomes_cached(buffer);
    const Child child;
    ::alarm(60);
    cache.reset();
    watch.reset();
    return cached && map_at(buffer);
  };
  EXPECT_EXIT(::syscall(SYS_exit_group, !free_after_the_end()), testing::ExitedWithCode(0), "");
}

TEST_F(WatchTest, MemoryThatAnotherLibraryWatchesIsNotCached) {
  const auto other = MemoryWatch::start().value();
  ASSERT_TRUE(other->watch(buffer));
  EXPECT_FALSE(becomes_cached(buffer, 40));
}

TEST(WatchStart, SaysWhyWhenUserfaultfdIsBlocked) {
  EXPECT_TRUE(in_child([] {
    forbid_userfaultfd();
    const auto watch = MemoryWatch::start();
    return !watch && watch.error().error_number == EPERM &&
           watch.error().cause.find("seccomp") != std::string::npos;
  }));
}

TEST(WatchStart, TheSelfTestRejectsADeafWatch) {
  ScriptedWatch deaf;
  EXPECT_THAT(self_test(deaf).error().cause, testing::HasSubstr("did not report"));
}

TEST(JournalTest, AnEventThatIsBeingReadIsWaitedFor) {
  Journal journal;
  std::promise<void> reading;
  const std::jthread reader([&] {
    journal.record([&] {
      reading.set_value();
      std::this_thread::sleep_for(20ms);
      return Change{Kind::unmapped, fake_pages(0, 1)};
    });
  });
  reading.get_future().wait();
  uint64_t cursor = 0;
  EXPECT_EQ(journal.next(cursor).value().range, fake_pages(0, 1));
}

TEST(JournalTest, AListenerThatFallsBehindIsTold) {
  Journal journal;
  for (size_t i = 0; i <= Journal::capacity; ++i) journal.record([] { return Change(); });
  uint64_t behind = 0;
  uint64_t just_in_time = 1;
  EXPECT_EQ(journal.next(behind).value().kind, Kind::missed);
  EXPECT_FALSE(journal.next(behind));
  EXPECT_EQ(journal.next(just_in_time).value().kind, Kind::doubtful);
}

TEST(WatchTableTest, OnlyDiscardedPagesWaitAndOnlyForTheGracePeriod) {
  WatchTable table;
  const auto now = Clock::now();
  table.add(fake_pages(0, 8));
  table.apply({Kind::discarded, fake_pages(2, 2)}, now);
  EXPECT_TRUE(table.covers(fake_pages(0, 8)));
  EXPECT_TRUE(table.recently_discarded(fake_pages(3, 4), now));
  EXPECT_FALSE(table.recently_discarded(fake_pages(4, 4), now));
  EXPECT_FALSE(table.recently_discarded(fake_pages(3, 4), now + WatchTable::discard_grace));
  table.apply({Kind::unmapped, fake_pages(2, 2)}, now);
  EXPECT_FALSE(table.recently_discarded(fake_pages(0, 8), now));
  EXPECT_FALSE(table.covers(fake_pages(0, 8)));
}

TEST(MemoryMapTest, TheListOfOlderKernelsIsUnderstood) {
  const Descriptor file(::memfd_create("maps", 0));
  const std::string path = fmt::format("/proc/self/fd/{}", file.get());
  std::ofstream(path) << "1000-2000 rw-p 00000000 08:01 77    /" << std::string(5000, 'x') << "\n"
                      << "2000-4000 rw-p 00000000 00:00 0     [heap]\n"
                      << "5000-6000 r--p 00000000 00:00 0\n"
                      << "6000-7000 rw-s 00000000 00:01 0     /SYSV00000000 (deleted)\n"
                      << "7000-8000 rw-p 00000000 00:10 9     /anon_hugepage (deleted)\n";
  MemoryMap map(path.c_str());
  EXPECT_EQ(map.at(0x3fff), (Mapping{{0x2000, 0x4000}, true}));
  for (const uintptr_t address : {0x1000, 0x5000, 0x6000, 0x7000}) {
    EXPECT_EQ(map.at(address), (Mapping{{address, address + 0x1000}, false}));
  }
  EXPECT_FALSE(map.at(0x4000));
  EXPECT_FALSE(map.at(0x8000));
}

}  // namespace
}  // namespace candor::regcache
