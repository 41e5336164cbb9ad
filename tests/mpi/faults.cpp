// Buffers that are freed or changed while their transfer runs.
#include <malloc.h>
#include <sys/mman.h>

#include <cstdlib>

#include "tests/mpi/scenario.h"

namespace {

constexpr size_t large = 3 * mebibyte;
constexpr int tag = 7;

void connect() {
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Barrier(MPI_COMM_WORLD);
}

// Rank 0 starts a send and calls `meddle` before rank 1 starts to receive. Prints how each fared.
template <typename Meddle>
void meddle_with_send(const World& world, Bytes out, Meddle meddle) {
  const Bytes in = map(out.size());
  fill(out, 1);
  connect();
  MPI_Request request = MPI_REQUEST_NULL;
  if (world.rank == 0) {
    request = start_send(out, 1, tag);
    meddle();
  }
  MPI_Barrier(MPI_COMM_WORLD);
  const int outcome = world.rank == 0 ? finish(request) : receive(in, 0, tag);
  REQUIRE(outcome == MPI_SUCCESS || outcome == MPI_ERR_BUFFER);
  if (world.rank == 1)
    std::printf("receiver: %s\n", outcome != MPI_SUCCESS ? "error"
                                  : holds(in, 1)         ? "right bytes"
                                                         : "other bytes");
  if (world.rank == 0) std::printf("sender: %s\n", outcome != MPI_SUCCESS ? "error" : "sent");
  MPI_Barrier(MPI_COMM_WORLD);
}

}  // namespace

SCENARIO(unmap_send) {
  // The argument can make it too large to pin at once.
  const Bytes out = map(world.argument.empty() ? large : std::stoull(world.argument));
  meddle_with_send(world, out, [&] { munmap(out.data(), out.size()); });
}

SCENARIO(free_into_heap) {
  mallopt(M_MMAP_THRESHOLD, 16 * mebibyte);
  mallopt(M_TRIM_THRESHOLD, 64 * mebibyte);
  char* memory = static_cast<char*>(std::malloc(large));
  void* volatile keeps_it_off_the_top = std::malloc(large);
  meddle_with_send(world, {memory, large}, [&] { std::free(memory); });
  std::free(keeps_it_off_the_top);
}

SCENARIO(overwrite_middle) {
  const Bytes out = map(large);
  meddle_with_send(world, out, [&] { ++out[large / 2]; });
}

SCENARIO(overwrite_a_secret) {
  const Bytes out = map(large);
  meddle_with_send(world, out, [&] { std::ranges::fill(out, 'Z'); });
}

// The argument is the size, which chooses the protocol.
SCENARIO(unmap_receive) {
  const Bytes bytes = map(std::stoull(world.argument));
  // A warm-up lets credit arrive and pools grow, which could otherwise fill the hole.
  world.rank == 0 ? send(bytes, 1) : receive(bytes, 0);
  connect();
  MPI_Request request = MPI_REQUEST_NULL;
  if (world.rank == 1) {
    request = start_receive(bytes, 0, tag);
    munmap(bytes.data(), bytes.size());
  }
  MPI_Barrier(MPI_COMM_WORLD);
  REQUIRE(world.rank == 0 ? send(bytes, 1, tag) == MPI_SUCCESS : finish(request) == MPI_ERR_BUFFER);
  MPI_Barrier(MPI_COMM_WORLD);
}
