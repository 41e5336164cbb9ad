// Puts and gets on each kind of window.
#include <sys/mman.h>

#include <cmath>
#include <filesystem>
#include <random>

#include "tests/mpi/scenario.h"

namespace {

// Each rank has `size` bytes. The displacement of a rank's first byte is starts[rank].
struct Window {
  Window(const World& world, const std::string& kind, size_t size) : starts(world.size) {
    char* memory = nullptr;
    if (kind == "allocated") {
      MPI_Win_allocate(static_cast<MPI_Aint>(size), 1, MPI_INFO_NULL, MPI_COMM_WORLD, &memory,
                       &handle);
      bytes = {memory, size};
    } else if (kind == "created") {
      bytes = map(size + 100).subspan(100);
      MPI_Win_create(bytes.data(), static_cast<MPI_Aint>(size), 1, MPI_INFO_NULL, MPI_COMM_WORLD,
                     &handle);
    } else {
      bytes = map(size);
      MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &handle);
      MPI_Win_attach(handle, bytes.data(), static_cast<MPI_Aint>(size));
      MPI_Get_address(bytes.data(), &starts[world.rank]);
      MPI_Allgather(MPI_IN_PLACE, 0, MPI_AINT, starts.data(), 1, MPI_AINT, MPI_COMM_WORLD);
    }
  }
  Window(const Window&) = delete;
  ~Window() { MPI_Win_free(&handle); }

  void put(Bytes from, int rank, size_t at) const {
    MPI_Put_c(from.data(), from.size(), MPI_BYTE, rank, starts[rank] + at, from.size(), MPI_BYTE,
              handle);
  }
  void get(Bytes into, int rank, size_t at) const {
    MPI_Get_c(into.data(), into.size(), MPI_BYTE, rank, starts[rank] + at, into.size(), MPI_BYTE,
              handle);
  }

  MPI_Win handle = MPI_WIN_NULL;
  Bytes bytes;
  std::vector<MPI_Aint> starts;
};

const std::array<std::string, 3> kinds{"created", "allocated", "dynamic"};

// Cuts `size` bytes into parts of every scale, with runs of tiny ones.
template <typename Visit>
void each_part(size_t size, std::mt19937_64& random, Visit visit) {
  for (size_t at = 0; at < size;) {
    const auto length = static_cast<size_t>(std::exp2(static_cast<double>(random() % 1900) / 100));
    for (int run = length < 64 ? 20 : 1; run > 0 && at < size; --run, at += length) {
      visit(at, std::min(length, size - at));
    }
  }
}

void put_then_get(const World& world, const Window& window, std::mt19937_64& random) {
  const int next = (world.rank + 1) % world.size;
  const uint64_t seed = random();
  Buffer local(window.bytes.size());
  fill(local, seed + next);
  MPI_Win_fence(0, window.handle);
  each_part(local.size(), random,
            [&](size_t at, size_t size) { window.put(Bytes(local).subspan(at, size), next, at); });
  MPI_Win_fence(MPI_MODE_NOSUCCEED, window.handle);
  REQUIRE(holds(window.bytes, seed + world.rank));

  fill(local, 0);
  MPI_Win_lock(MPI_LOCK_SHARED, next, 0, window.handle);
  each_part(local.size(), random,
            [&](size_t at, size_t size) { window.get(Bytes(local).subspan(at, size), next, at); });
  MPI_Win_flush_local(next, window.handle);
  REQUIRE(holds(local, seed + next));
  MPI_Win_unlock(next, window.handle);
}

}  // namespace

// The argument is the windows' size.
SCENARIO(puts_and_gets) {
  std::mt19937_64 random(6);
  for (const std::string& kind : kinds) {
    const Window window(world, kind, std::stoull(world.argument));
    for (int round = 0; round < 2; ++round) put_then_get(world, window, random);
  }
}

// Until that many connections have broken.
SCENARIO(soak_windows) {
  std::mt19937_64 random(7);
  for (uint64_t round = 0, broken = 0; broken < std::stoull(world.argument); ++round) {
    put_then_get(world, Window(world, kinds[round % kinds.size()], mebibyte), random);
    broken = counter("connections_broken");
    MPI_Allreduce(MPI_IN_PLACE, &broken, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    REQUIRE(round < 10'000);
  }
}

// Rank 1 makes no MPI call until rank 0 says, through a file, that it has finished.
SCENARIO(access_while_target_computes) {
  std::mt19937_64 random(8);
  for (const std::string& kind : kinds) {
    const Window window(world, kind, mebibyte);
    Buffer local(mebibyte);
    MPI_Win_lock_all(0, window.handle);
    MPI_Barrier(MPI_COMM_WORLD);
    const std::string marker = world.argument + "/" + kind;
    if (world.rank == 0) {
      await_file(marker + "-computing");
      fill(local, 5);
      each_part(local.size(), random,
                [&](size_t at, size_t size) { window.put(Bytes(local).subspan(at, size), 1, at); });
      MPI_Win_flush(1, window.handle);
      fill(local, 0);
      window.get(Bytes(local).first(8), 1, 0);
      window.get(Bytes(local).subspan(8), 1, 8);
      MPI_Win_flush_all(window.handle);
      std::filesystem::create_directory(marker);
    } else {
      std::filesystem::create_directory(marker + "-computing");
      await_file(marker);
    }
    REQUIRE(holds(world.rank == 0 ? Bytes(local) : window.bytes, 5));
    MPI_Win_unlock_all(window.handle);
  }
}

// Rank 0 computes while rank 1 replaces the pages, so it cannot hear of that from the stream.
SCENARIO(attach_new_pages_at_the_same_address) {
  const Window window(world, "dynamic", mebibyte);
  Buffer local(mebibyte);
  MPI_Win_lock_all(0, window.handle);
  for (int round = 0; round < 3; ++round) {
    const std::string marker = world.argument + "/" + std::to_string(round);
    if (world.rank == 0) {
      await_file(marker);
      fill(local, round);
      window.put(local, 1, 0);
      MPI_Win_flush(1, window.handle);
    } else {
      MPI_Win_detach(window.handle, window.bytes.data());
      MPI_Win_attach(window.handle, map(mebibyte, window.bytes.data()).data(), mebibyte);
      std::filesystem::create_directory(marker);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    REQUIRE(world.rank == 0 || holds(window.bytes, round));
  }
  MPI_Win_unlock_all(window.handle);
}

SCENARIO(put_past_the_end) {
  const Window window(world, "created", 1000);
  Buffer local(16);
  MPI_Win_fence(0, window.handle);
  if (world.rank == 0) window.put(local, 1, 992);
  MPI_Win_fence(0, window.handle);
}

// Some ranks reach the counter through shared memory, and the others over the network.
SCENARIO(count_atomically) {
  constexpr int64_t turns = 300;
  const Window window(world, "allocated", sizeof turns);
  std::fill(window.bytes.begin(), window.bytes.end(), 0);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Win_lock_all(0, window.handle);
  int64_t sum = 0;
  for (int64_t turn = 0, one = 1, before = 0; turn < turns; ++turn, sum += before) {
    MPI_Fetch_and_op(&one, &before, MPI_INT64_T, 0, 0, MPI_SUM, window.handle);
    MPI_Win_flush(0, window.handle);
  }
  MPI_Win_unlock_all(window.handle);
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
  const int64_t all = turns * world.size;
  REQUIRE(sum == all * (all - 1) / 2);
}
