// Traffic that goes on while connections break, close and come back, and ranks that die.
#include <dlfcn.h>
#include <fcntl.h>
#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <chrono>
#include <cmath>
#include <csignal>
#include <filesystem>
#include <optional>
#include <random>
#include <thread>

#include "tests/mpi/scenario.h"

namespace {

using namespace std::chrono_literals;

uint64_t in_whole_job(uint64_t own) {
  MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
  return own;
}

// With the next rank and the last, on contents that depend on the round.
void exchange_round(const World& world, size_t size, uint64_t round) {
  Buffer out(size);
  Buffer in(size);
  const int before = (world.rank + world.size - 1) % world.size;
  fill(out, round * world.size + world.rank);
  const MPI_Request sending = start_send(out, (world.rank + 1) % world.size);
  REQUIRE(receive(in, before) == MPI_SUCCESS && finish(sending) == MPI_SUCCESS);
  REQUIRE(holds(in, round * world.size + before));
}

struct Planned {
  int from;
  int to;
  bool synchronous;
  uint64_t seed;
  Buffer bytes;
};

// Every rank draws the same plan. All tags are equal, so a message out of order has wrong bytes.
void random_round(const World& world, std::mt19937_64& random) {
  std::vector<Planned> plan(40);
  for (Planned& message : plan) {
    message.from = static_cast<int>(random() % world.size);
    message.to = static_cast<int>((message.from + 1 + random() % (world.size - 1)) % world.size);
    message.synchronous = random() % 8 == 0;
    message.seed = random();
    const auto size =
        static_cast<size_t>(std::exp2(static_cast<double>(random() % 1900) / 100)) - 1;
    if (message.from == world.rank || message.to == world.rank) message.bytes.resize(size);
  }
  std::vector<MPI_Request> requests;
  const bool receives_first = random() % 2 == 0;
  for (const bool receiving : {receives_first, !receives_first}) {
    for (auto& [from, to, synchronous, seed, bytes] : plan) {
      if (receiving && to == world.rank) requests.push_back(start_receive(bytes, from));
      if (receiving || from != world.rank) continue;
      fill(bytes, seed);
      (synchronous ? MPI_Issend : MPI_Isend)(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE,
                                             to, 0, MPI_COMM_WORLD, &requests.emplace_back());
    }
    MPI_Barrier(MPI_COMM_WORLD);
  }
  for (const MPI_Request request : requests) REQUIRE(finish(request) == MPI_SUCCESS);
  for (Planned& message : plan)
    REQUIRE(message.to != world.rank || holds(message.bytes, message.seed));
}

std::string failure_marker;

void mark_failure(MPI_Comm* /*communicator*/, int* /*error*/, ...) {
  std::error_code on_another_host;
  std::filesystem::create_directory(failure_marker, on_another_host);
  MPI_Abort(MPI_COMM_WORLD, 1);
}

int class_of(int error) {
  MPI_Error_class(error, &error);
  return error;
}

}  // namespace

SCENARIO(exchange) {
  for (int round = 0; round < 3; ++round) exchange_round(world, std::stoull(world.argument), round);
}

// Rank 0 makes the call, and each protocol is used in both directions.
SCENARIO(there_and_back) {
  for (const size_t size : {size_t{8}, size_t{5000}, 2 * mebibyte}) {
    Buffer bytes(size);
    for (int sender = 0; sender < 2; ++sender) {
      if (world.rank == sender) fill(bytes, size + sender);
      world.rank == sender ? send(bytes, world.partner()) : receive(bytes, sender);
      REQUIRE(holds(bytes, size + sender));
    }
  }
}

// Rank 0 speaks to each other rank in turn.
SCENARIO(one_peer_at_a_time) {
  if (world.rank != 0) return void((receive({}, 0), send({}, 0)));
  for (int peer = 1; peer < world.size; ++peer) send({}, peer), receive({}, peer);
}

// The argument is "COUNTER=NUMBER": it ends when the job's ranks have counted that many together.
SCENARIO(soak) {
  const size_t equals = world.argument.find('=');
  const uint64_t wanted = std::stoull(world.argument.substr(equals + 1));
  std::mt19937_64 random(4);
  const auto deadline = std::chrono::steady_clock::now() + 150s;
  do {
    random_round(world, random);
    // Only an idle connection is evicted, and the evictor can take this long to see one.
    if (world.argument.starts_with("connections_evicted"))
      std::this_thread::sleep_for(random() % 700 * 1ms);
    REQUIRE(std::chrono::steady_clock::now() < deadline);
  } while (in_whole_job(counter(world.argument.substr(0, equals))) < wanted);
  random_round(world, random);
}

// An update that was applied twice, or not at all, would show in the sum.
SCENARIO(soak_one_sided) {
  int64_t* sums = nullptr;
  MPI_Win window = MPI_WIN_NULL;
  constexpr int count = 5000;
  MPI_Win_allocate(count * sizeof *sums, sizeof *sums, MPI_INFO_NULL, MPI_COMM_WORLD, &sums,
                   &window);
  std::fill_n(sums, count, 0);
  const std::vector<int64_t> ones(count, 1);
  int64_t rounds = 0;
  for (; in_whole_job(counter("connections_broken")) < std::stoull(world.argument); ++rounds) {
    MPI_Win_fence(0, window);
    for (const int length : {1, count}) {
      MPI_Accumulate(ones.data(), length, MPI_INT64_T, (world.rank + 1) % world.size, 0, length,
                     MPI_INT64_T, MPI_SUM, window);
    }
    MPI_Win_fence(0, window);
    REQUIRE(rounds < 100'000);
  }
  REQUIRE(sums[0] == 2 * rounds && sums[count - 1] == rounds);
  MPI_Win_free(&window);
}

// Each rank has a request open to every other at once, twice. The argument is a size, or two.
SCENARIO(all_to_all) {
  for (int round = 0; round < 2; ++round) {
    const size_t size =
        std::stoull(world.argument.substr(round == 0 ? 0 : world.argument.find(',') + 1));
    std::vector<Buffer> out(world.size, Buffer(size));
    std::vector<Buffer> in = out;
    std::vector<MPI_Request> requests;
    for (int step = 1; step < world.size; ++step) {
      const int peer = (world.rank + step) % world.size;
      fill(out[peer], (round * world.size + world.rank) * world.size + peer);
      requests.insert(requests.end(), {start_receive(in[peer], peer), start_send(out[peer], peer)});
    }
    for (const MPI_Request request : requests) REQUIRE(finish(request) == MPI_SUCCESS);
    for (int peer = 0; peer < world.size; ++peer) {
      REQUIRE(peer == world.rank ||
              holds(in[peer], (round * world.size + peer) * world.size + world.rank));
    }
    // The application still has descriptors of its own.
    std::array<int, 16> copies{};
    for (int& copy : copies) REQUIRE((copy = dup(STDOUT_FILENO)) >= 0);
    for (const int copy : copies) close(copy);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  const uint64_t evicted = in_whole_job(counter("connections_evicted"));
  if (world.rank == 0) std::printf("evicted: %lu\n", evicted);
}

// Connections come and go until that many have been evicted. After the first fifth, nothing grows.
SCENARIO(churn) {
  const auto held = [] {
    const std::filesystem::directory_iterator descriptors("/proc/self/fd");
    return std::array<size_t, 3>{mallinfo2().uordblks, status_bytes("VmPin"),
                                 static_cast<size_t>(std::distance(descriptors, {}))};
  };
  const uint64_t wanted = std::stoull(world.argument);
  const size_t size = 50'000;
  Buffer out(world.size * size);
  Buffer in(out.size());
  std::optional<std::array<size_t, 3>> early;
  for (uint64_t evicted = 0, round = 0; evicted < wanted; ++round) {
    fill(out, round);
    MPI_Alltoall(out.data(), size, MPI_BYTE, in.data(), size, MPI_BYTE, MPI_COMM_WORLD);
    for (int peer = 0; peer < world.size; ++peer)
      REQUIRE(std::equal(&in[peer * size], &in[peer * size] + size, &out[world.rank * size]));
    evicted = in_whole_job(counter("connections_evicted"));
    std::this_thread::sleep_for(150ms);
    if (!early && evicted >= wanted / 5) {
      std::this_thread::sleep_for(2s);
      early = held();
    }
  }
  std::this_thread::sleep_for(2s);
  const auto late = held();
  std::printf("heap %zu to %zu, pinned %zu to %zu, descriptors %zu to %zu\n", (*early)[0], late[0],
              (*early)[1], late[1], (*early)[2], late[2]);
  REQUIRE(late[0] <= (*early)[0] + (64 << 10) && late[1] <= (*early)[1] &&
          late[2] <= (*early)[2] + 1);
  MPI_Barrier(MPI_COMM_WORLD);
}

// For the simulated adapter, which counts the requests that it is given.
SCENARIO(halo_is_posted) {
  const auto simulator_counter = reinterpret_cast<uint64_t (*)(const char*)>(
      dlsym(dlopen("libibverbs.so.1", RTLD_NOW), "simulator_counter"));
  REQUIRE(simulator_counter != nullptr);
  constexpr int faces = 12;
  constexpr int rounds = 400;
  std::vector<Buffer> out(faces, Buffer(512));
  std::vector<Buffer> in = out;
  int whole = 0;
  for (int round = 0; round < rounds; ++round) {
    std::vector<MPI_Request> requests;
    for (int face = 0; face < faces; ++face)
      requests.push_back(start_receive(in[face], world.partner(), face));
    MPI_Barrier(MPI_COMM_WORLD);
    const uint64_t before = simulator_counter("posted_bytes");
    for (int face = 0; face < faces; ++face)
      requests.push_back(start_send(out[face], world.partner(), face));
    whole += simulator_counter("posted_bytes") - before >= faces * out[0].size() ? 1 : 0;
    for (const MPI_Request request : requests) finish(request);
  }
  std::printf("wholly posted: %d of %d\n", whole, rounds);
}

// Says when it is under way, and goes on until the argument's folder holds "stop".
SCENARIO(until_told) {
  failure_marker = world.argument + "/failed";
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_Comm_create_errhandler(mark_failure, &handler);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
  for (uint64_t round = 0;; ++round) {
    exchange_round(world, round % 2 == 0 ? 100 : 200'000, round);
    const bool on_rdma = round > 0 && counter("bytes_read") != 0;
    if (world.rank == 0 && on_rdma) std::filesystem::create_directory(world.argument + "/started");
    if (world.rank == 0 && counter("tcp_connections") != 0)
      std::filesystem::create_directory(world.argument + "/tcp");
    if (world.rank == 0 && counter("rdma_connections") > 1)
      std::filesystem::create_directory(world.argument + "/again");
    if (in_whole_job(world.rank == 0 && std::filesystem::exists(world.argument + "/stop") ? 1
                                                                                          : 0) != 0)
      return;
    std::this_thread::sleep_for(5ms);
  }
}

// The last rank ends as the argument says, and the others only wait for it.
SCENARIO(awaited_rank_dies) {
  if (world.argument != "killed_at_once") MPI_Barrier(MPI_COMM_WORLD);
  if (world.rank == world.size - 1) {
    std::this_thread::sleep_for(300ms);
    // This closes its sockets and queue pairs without the launcher's noticing.
    for (const int socket : own_sockets(false)) fcntl(socket, F_SETFD, FD_CLOEXEC);
    if (world.argument == "unnoticed") execlp("sleep", "sleep", "100", nullptr);
    raise(SIGKILL);
  }
  receive({}, world.size - 1, 7);
}

SCENARIO(first_rank_dies) {
  MPI_Barrier(MPI_COMM_WORLD);
  if (world.rank == 0) std::this_thread::sleep_for(300ms), raise(SIGKILL);
  MPI_Barrier(MPI_COMM_WORLD);
}

// Only the operations that involve the dead rank fail.
SCENARIO(outlive_a_rank) {
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  Buffer large(2 * mebibyte);
  Buffer small(8);
  MPI_Barrier(MPI_COMM_WORLD);
  if (world.rank == 2) std::this_thread::sleep_for(300ms), execlp("sleep", "sleep", "100", nullptr);
  const MPI_Request from_survivor = start_receive(small, world.partner(), 1);
  const MPI_Request sending = start_send(large, 2);
  REQUIRE(world.rank != 0 || class_of(MPI_Probe(MPI_ANY_SOURCE, 9, MPI_COMM_WORLD,
                                                MPI_STATUS_IGNORE)) == MPI_ERR_PROC_ABORTED);
  const int error = MPI_Recv(nullptr, 0, MPI_BYTE, 2, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  REQUIRE(class_of(error) == MPI_ERR_PROC_ABORTED && finish(sending) == MPI_ERR_PROC_ABORTED);
  REQUIRE(class_of(send({}, 2)) == MPI_ERR_PROC_ABORTED && receive({}, 2) == MPI_ERR_PROC_ABORTED);
  REQUIRE(class_of(MPI_Probe(2, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)) == MPI_ERR_PROC_ABORTED);
  REQUIRE(send(Bytes(large).first(8), world.partner(), 1) == MPI_SUCCESS);
  REQUIRE(finish(from_survivor) == MPI_SUCCESS);
  Buffer text(MPI_MAX_ERROR_STRING);
  int length = 0;
  MPI_Error_string(error, text.data(), &length);
  std::printf("survived: %s\n", text.data());
  std::fflush(stdout);
  REQUIRE(send({}, world.partner(), 2) == MPI_SUCCESS &&
          receive({}, world.partner(), 2) == MPI_SUCCESS);
  MPI_Abort(MPI_COMM_WORLD, 3);
}
