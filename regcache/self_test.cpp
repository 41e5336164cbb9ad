#include <fcntl.h>
#include <sys/uio.h>

#include <array>

#include "diag/descriptor.h"
#include "regcache/fenced_page.h"
#include "regcache/memory_watch.h"

namespace candor::regcache {
namespace {

Failed flaw(const std::string& what, SourceLocation location = SourceLocation::here()) {
  return fail(Code::registration_failed, "testing the memory watch", "userfaultfd " + what,
              location);
}

// Each route returns whether its call succeeded. None leaves a hole, which another thread could
// move into before the scratch page is unmapped.
struct Route {
  const char* name;
  bool (*replace)(Range page);
};

bool discard(Range page) { return ::madvise(page.address(), page.size(), MADV_DONTNEED) == 0; }

bool map_over(Range page) {
  return ::mmap(page.address(), page.size(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
                0) != MAP_FAILED;
}

// Moves the page onto the fence that follows it.
bool move_away(Range page) {
  constexpr int dont_unmap = 4;  // MREMAP_DONTUNMAP, from Linux 5.7
  return ::mremap(page.address(), page.size(), page.size(),
                  MREMAP_MAYMOVE | MREMAP_FIXED | dont_unmap, page.end) != MAP_FAILED;
}

constexpr Route routes[] = {{"madvise", discard}, {"mmap", map_over}, {"mremap", move_away}};

// Consumes all changes, and says whether one of them took `page` away.
bool heard_of(MemoryWatch& watch, uint64_t& cursor, Range page) {
  bool heard = false;
  while (const auto change = watch.next_change(cursor)) {
    heard |= change->kind != Change::Kind::doubtful && change->range.contains(page);
  }
  return heard;
}

// From Linux 5.9 to 5.18, a write after mprotect moves a pinned page's owner to a copy, without an
// event. Distributions backport the fix, so this tries it, with a pipe holding the page.
Result<> check_that_pinned_pages_stay() {
  auto scratch = FencedPage::map();
  CANDOR_TRY(scratch);
  const Range page = scratch->range();
  const auto pipe = make_pipe();
  if (!pipe) return call_failed(Code::out_of_resources, errno, "pipe2()");
  volatile char* bytes = static_cast<char*>(page.address());
  bytes[0] = 0;
  const iovec both{page.address(), 2};
  if (::vmsplice(pipe->writing.get(), &both, 1, 0) != 2)
    return call_failed(Code::registration_failed, errno, "vmsplice(2 bytes)");
  bytes[0] = 1;
  if (::mprotect(page.address(), page.size(), PROT_READ) != 0 ||
      ::mprotect(page.address(), page.size(), PROT_READ | PROT_WRITE) != 0) {
    return call_failed(Code::out_of_resources, errno, "mprotect(one page)");
  }
  bytes[1] = 1;
  std::array<char, 2> seen{};
  if (::read(pipe->reading.get(), seen.data(), seen.size()) == 2 && seen[0] == seen[1]) return {};
  return fail(Code::registration_failed, "testing the memory watch",
              "this kernel replaces pinned pages after mprotect, which Linux 5.19 fixed");
}

}  // namespace

Result<> self_test(MemoryWatch& watch) {
  CANDOR_TRY(check_that_pinned_pages_stay());
  uint64_t cursor = 0;
  for (const Route& route : routes) {
    auto scratch = FencedPage::map();
    CANDOR_TRY(scratch);
    const Range page = scratch->range();
    if (!watch.watch(page)) return flaw("cannot watch a mapping, or /proc is not mounted");
    if (!watch.verify(page)) return flaw("cannot confirm that a mapping is unchanged");
    heard_of(watch, cursor, page);
    // A call that fails, as madvise does under mlockall, changes nothing.
    if (route.replace(page) && !heard_of(watch, cursor, page)) {
      return flaw(std::string("did not report ") + route.name);
    }
  }
  return {};
}

}  // namespace candor::regcache
