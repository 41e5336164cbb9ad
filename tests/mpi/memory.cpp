// Memory whose pages change under a registration, or that is hard to register.
#include <fcntl.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <functional>
#include <thread>

#include "tests/forbid_userfaultfd.h"
#include "tests/mpi/scenario.h"

namespace {

constexpr size_t size = 256 << 10;
constexpr int read_write = PROT_READ | PROT_WRITE;

// There and back, so that each rank's buffer is both sent and received, often enough to be cached.
void bounce(const World& world, Bytes bytes, int times = 3) {
  static uint64_t seed = 0;
  for (int turn = 0; turn < 2 * times; ++turn) {
    const bool sending = turn % 2 == world.rank;
    if (++seed; sending) fill(bytes, seed);
    sending ? send(bytes, world.partner()) : receive(bytes, world.partner());
    REQUIRE(holds(bytes, seed));
  }
}

void survives(const World& world, Bytes bytes, const std::function<void(char*)>& change) {
  bounce(world, bytes);
  change(bytes.data());
  bounce(world, bytes, 1);
}

Bytes map_file(int file, int protection, int flags, off_t offset = 0) {
  void* memory = mmap(nullptr, size, protection, flags, file, offset);
  REQUIRE(memory != MAP_FAILED);
  return {static_cast<char*>(memory), size};
}

int make_file() {
  const int file = memfd_create("candor-test", 0);
  REQUIRE(ftruncate(file, size) == 0);
  return file;
}

char* attach_segment(void* address) {
  const int segment = shmget(IPC_PRIVATE, size, 0600);
  void* memory = shmat(segment, address, 0);
  REQUIRE(shmctl(segment, IPC_RMID, nullptr) == 0 && reinterpret_cast<intptr_t>(memory) != -1);
  return static_cast<char*>(memory);
}

void replace_by_raw_calls(char* at) {
  REQUIRE(syscall(SYS_munmap, at, size) == 0);
  map(size, at);
}

}  // namespace

SCENARIO(pages_change) {
  const auto anonymous = [&](const std::function<void(char*)>& change) {
    survives(world, map(size), change);
  };
  anonymous(replace_by_raw_calls);
  anonymous([](char* at) {
    REQUIRE(mprotect(at, size, PROT_READ) == 0 && mprotect(at, size, read_write) == 0);
  });
  anonymous([](char* at) { map(size / 4, at + size / 2); });
  anonymous([](char* at) { std::jthread(replace_by_raw_calls, at).join(); });
  anonymous([](char* at) { REQUIRE(syscall(SYS_madvise, at, size, MADV_DONTNEED) == 0); });
  anonymous([](char* at) {
    REQUIRE(mremap(map(size).data(), size, size, MREMAP_MAYMOVE | MREMAP_FIXED, at) == at);
  });
  anonymous([](char* at) {
    REQUIRE(mremap(at, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, map(size).data()) != MAP_FAILED);
    map(size, at);
  });

  pid_t child = 0;
  anonymous([&child](char* /*at*/) {
    if ((child = fork()) == 0) _exit(static_cast<int>(sleep(60)));
  });
  kill(child, SIGKILL);
  waitpid(child, nullptr, 0);

  const int file = make_file();
  const Bytes shared = map_file(file, read_write, MAP_SHARED);
  survives(world, shared, [file](char* /*at*/) {
    REQUIRE(ftruncate(file, 0) == 0 && ftruncate(file, size) == 0);
  });
  survives(world, shared, [file](char* /*at*/) {
    REQUIRE(fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, size) == 0);
  });
  survives(world, {attach_segment(nullptr), size},
           [](char* at) { REQUIRE(shmdt(at) == 0 && attach_segment(at) == at); });
}

// Run under each allocator. glibc's trims its heap here.
SCENARIO(allocator) {
  mallopt(M_MMAP_THRESHOLD, 16 * mebibyte);
  for (int i = 0; i < 4; ++i) {
    {
      Buffer buffer(size);
      bounce(world, buffer);
    }
    malloc_trim(0);
  }
  // MPICH itself handles SIGUSR1.
  for (int number = 1; number < SIGRTMIN - 2 && world.argument == "signals"; ++number) {
    struct sigaction action {};
    sigaction(number, nullptr, &action);
    REQUIRE(number == SIGUSR1 || action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN);
  }
}

// Also shows whether the buffer stayed registered.
SCENARIO(slice_then_remap) {
  MPI_Barrier(MPI_COMM_WORLD);
  const Bytes whole = map(8 * size);
  const size_t before = status_bytes("VmPin");
  bounce(world, whole.subspan(3 * size, size));
  if (world.rank == 0)
    std::printf("%s\n", status_bytes("VmPin") - before >= size ? "cached" : "not cached");
  void* moved = mremap(whole.data(), whole.size(), 64 * size, MREMAP_MAYMOVE);
  REQUIRE(moved != MAP_FAILED);
  bounce(world, {static_cast<char*>(moved) + 3 * size, size});
}

// For the whole process, before MPI_Init starts any thread.
static const bool forbids_userfaultfd =
    std::getenv("FORBID_USERFAULTFD") != nullptr && candor::forbid_userfaultfd();

SCENARIO(unusual_buffers) {
  const int file = make_file();
  fill(map_file(file, read_write, MAP_SHARED), 5);
  const Bytes frozen = map(size);
  fill(frozen, 6);
  mprotect(frozen.data(), size, PROT_READ);
  // The firmware's ROM has no pages that could be pinned.
  const Bytes unpinnable = map_file(open("/dev/mem", O_RDONLY), PROT_READ, MAP_SHARED, 0xc0000);
  for (const Bytes out : {frozen, map_file(file, PROT_READ, MAP_SHARED),
                          map_file(file, PROT_READ, MAP_PRIVATE), unpinnable}) {
    for (int i = 0; i < 3; ++i) {
      Buffer in(size);
      const MPI_Request sending = start_send(out, world.partner());
      receive(in, world.partner());
      finish(sending);
      REQUIRE(in == Buffer(out.begin(), out.end()));
    }
  }
  bounce(world, map_file(file, read_write, MAP_PRIVATE));
}

SCENARIO(pinned_at_start) {
  REQUIRE(status_bytes("VmPin") == 0);
  MPI_Barrier(MPI_COMM_WORLD);
  REQUIRE(status_bytes("VmPin") > 0 && status_bytes("VmPin") <= 2'000'000);
}

// Far more at once, in both directions, than a small budget can pin.
SCENARIO(crowd) {
  std::vector<Bytes> buffers;
  std::vector<MPI_Request> requests;
  MPI_Barrier(MPI_COMM_WORLD);
  for (int i = 0; i < 24; ++i) {
    const Bytes bytes = buffers.emplace_back(map(300'000 + 50'000 * i));
    const bool sending = i % 2 == world.rank;
    if (sending) fill(bytes, i);
    requests.push_back((sending ? start_send : start_receive)(bytes, world.partner(), i));
  }
  for (size_t i = 0; i < requests.size(); ++i)
    REQUIRE(finish(requests[i]) == MPI_SUCCESS && holds(buffers[i], i));
}
