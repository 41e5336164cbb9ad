#include "regcache/memory_watch.h"

#include <pthread.h>

#include "regcache/event_reader.h"
#include "regcache/fenced_page.h"
#include "regcache/memory_map.h"
#include "regcache/watch_table.h"

namespace candor::regcache {
namespace {

// Before Linux 5.12, fork may make pinned pages copy-on-write, and the parent's next write then
// moves it to other pages. Fork events need a privilege, so these count the calls instead.
std::atomic<uint64_t> forks_begun = 0;
std::atomic<uint64_t> forks_ended = 0;

Result<> count_forks() {
  const auto end = [] { ++forks_ended; };
  static const int error = ::pthread_atfork([] { ++forks_begun; }, end, end);
  if (error != 0) return call_failed(Code::out_of_resources, error, "pthread_atfork()");
  return {};
}

class KernelWatch final : public MemoryWatch {
 public:
  KernelWatch(EventReader::Handle reader, FencedPage anchor)
      : anchor_(std::move(anchor)), reader_(std::move(reader)) {}

  bool covers(Range pages) override {
    const std::lock_guard lock(mutex_);
    catch_up();
    return table_.covers(pages);
  }

  bool watch(Range pages) override {
    const std::lock_guard lock(mutex_);
    catch_up();
    if (table_.recently_discarded(pages, Clock::now())) return false;
    for (uintptr_t address = pages.begin; address < pages.end;) {
      auto mapping = table_.mapping_at(address);
      if (!mapping) mapping = watch_mapping_at(address);
      if (!mapping) return false;
      address = mapping->end;
    }
    if (!changes_are_complete()) return false;
    catch_up();
    return table_.covers(pages) && !table_.recently_discarded(pages, Clock::now());
  }

  // The probe catches an address that is reused before its unmap event is read, and also
  // shmat(SHM_REMAP), which replaces a mapping without any event.
  bool verify(Range pages) override {
    const std::lock_guard lock(mutex_);
    catch_up();
    for (Range rest = pages; !rest.empty();) {
      const auto mapping = table_.mapping_at(rest.begin);
      const auto probe =
          mapping ? userfault().probe(rest.intersection(*mapping)) : Userfault::Probe::changed;
      if (probe == Userfault::Probe::changed) distrust(mapping.value_or(rest));
      if (probe != Userfault::Probe::intact) return false;
      rest.begin = mapping->end;
    }
    return forks_begun == forks_seen_;
  }

  std::optional<Change> next_change(uint64_t& cursor) override {
    return reader_->journal().next(cursor);
  }

 private:
  const Userfault& userfault() const { return reader_->userfault(); }

  void catch_up() {
    if (const uint64_t ended = forks_ended; ended != forks_seen_) {
      forks_seen_ = ended;
      announce_doubt(all_memory);
    }
    while (const auto change = next_change(cursor_)) {
      table_.apply(*change, Clock::now());
    }
  }

  void announce_doubt(Range range) {
    reader_->journal().record([range] { return Change{Change::Kind::doubtful, range}; });
  }

  void distrust(Range range) {
    table_.forget(range);
    announce_doubt(range);
  }

  // Whole mappings only: enrolling part of one would split it, and mremap cannot span two.
  bool enrol(const std::optional<Mapping>& mapping) {
    if (!mapping || !mapping->watchable) return false;
    // A region from an earlier mapping here must not pass for one of this mapping.
    announce_doubt(mapping->range);
    return userfault().enrol(mapping->range).has_value();
  }

  // Other threads map and unmap meanwhile, so the table takes what is there after enrolling.
  std::optional<Range> watch_mapping_at(uintptr_t address) {
    MemoryMap before;
    const auto mapping = before.at(address);
    if (!mapping || !mapping->watchable) return std::nullopt;
    const std::array edges{mapping->range.begin - 1, mapping->range.end};
    const std::array neighbours{before.at(edges[0]), before.at(edges[1])};
    if (!enrol(mapping)) return std::nullopt;

    MemoryMap after;
    const auto enrolled = after.at(address);
    if (!enrolled || !enrolled->watchable) return std::nullopt;
    // A mapping that has just appeared across an edge was split. Enrolling the rest rejoins it.
    for (size_t side = 0; side < edges.size(); ++side) {
      const auto neighbour = after.at(edges[side]);
      if (neighbour != neighbours[side] && neighbour != enrolled) enrol(neighbour);
    }
    table_.add(enrolled->range);
    return enrolled->range;
  }

  // Once no event is outstanding, every thread in madvise has resumed. Each holds the address
  // space's lock while it drops pages, and enrolling waits for that lock.
  bool changes_are_complete() const {
    return userfault().probe(anchor_.range()) == Userfault::Probe::intact &&
           userfault().enrol(anchor_.range());
  }

  FencedPage anchor_;
  EventReader::Handle reader_;
  std::mutex mutex_;  // for the members below; cache.h has the lock order
  WatchTable table_;
  uint64_t cursor_ = 0;
  uint64_t forks_seen_ = forks_ended;
};

}  // namespace

Result<std::unique_ptr<MemoryWatch>> MemoryWatch::start() {
  CANDOR_TRY(count_forks());
  auto reader = EventReader::start();
  CANDOR_TRY(reader);
  auto anchor = FencedPage::map();
  CANDOR_TRY(anchor);
  CANDOR_TRY((*reader)->userfault().enrol(anchor->range()));
  auto watch = std::make_unique<KernelWatch>(std::move(*reader), std::move(*anchor));
  CANDOR_TRY(self_test(*watch));
  return watch;
}

}  // namespace candor::regcache
