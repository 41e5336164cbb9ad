// Ranks, and strangers, that do not keep to the protocol or leave Candor nothing to work with.
#include <dlfcn.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdlib>

#include "netmod/candor.h"
#include "tests/mpi/scenario.h"

// Stands in for an install of another release, whose card starts with another wire version.
const char* candor_open(const candor_job* job, const candor_host* host, char card[CANDOR_CARD_SIZE],
                        candor_transport** transport) {
  const auto real = reinterpret_cast<decltype(&candor_open)>(dlsym(RTLD_NEXT, "candor_open"));
  const char* error = real(job, host, card, transport);
  if (std::getenv("PRETEND_WIRE_VERSION_1") != nullptr) card[0] = '1';
  if (std::getenv("PRINT_CARD") != nullptr) std::printf("card: %s\n", card);
  return error;
}

SCENARIO(write_to_candors_socket) {
  MPI_Barrier(MPI_COMM_WORLD);
  const std::string junk("\x7f\0\0\0\0\0\0\0", 8);
  for (const int socket : own_sockets(false)) {
    if (world.rank == 1) REQUIRE(write(socket, junk.data(), junk.size()) > 0);
  }
  receive({}, world.partner());
}

static void limit_descriptors(rlim_t most) {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = std::min(most, files.rlim_max);
  setrlimit(RLIMIT_NOFILE, &files);
}

static void call_as_strangers(const sockaddr_in& port, const Buffer& garbage) {
  limit_descriptors(RLIM_INFINITY);
  for (size_t stranger = 0; stranger < 3000; ++stranger) {
    const int socket = ::socket(AF_INET, SOCK_STREAM, 0);
    if (connect(socket, reinterpret_cast<const sockaddr*>(&port), sizeof port) != 0) std::_Exit(1);
    const std::array<size_t, 3> lengths{0, 3, garbage.size()};
    ::send(socket, garbage.data(), lengths[stranger % lengths.size()], MSG_NOSIGNAL);
  }
}

// Before anyone connects, each rank's port gets more callers than it keeps waiting.
SCENARIO(strangers_call_first) {
  sockaddr_in own{};
  socklen_t length = sizeof own;
  REQUIRE(getsockname(own_sockets(true).at(0), reinterpret_cast<sockaddr*>(&own), &length) == 0);
  REQUIRE(own.sin_addr.s_addr == htonl(INADDR_LOOPBACK));
  limit_descriptors(std::stoi(world.argument));
  Buffer garbage(5000);
  fill(garbage, 1);
  // In a process of their own, they hold none of this rank's descriptors.
  std::array<int, 2> talk{};
  REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, talk.data()) == 0);
  char word = 0;
  const bool is_rank = fork() != 0;
  close(talk[is_rank ? 0 : 1]);
  if (!is_rank) {
    call_as_strangers(own, garbage);
    std::_Exit(write(talk[0], &word, 1) == 1 && read(talk[0], &word, 1) == 0 ? 0 : 1);
  }
  REQUIRE(read(talk[1], &word, 1) == 1);
  int sum = world.rank;
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  REQUIRE(sum == world.size * (world.size - 1) / 2);
}

// Rank 1 is called while it has none to spare.
SCENARIO(descriptors_run_out) {
  if (world.rank == 0) return sleep(1), void(send({}, 1));
  limit_descriptors(100);
  std::vector<int> hoard;
  for (int file = 0; (file = open("/dev/null", O_RDONLY)) >= 0;) hoard.push_back(file);
  sleep(13);
  for (const int file : hoard) close(file);
  receive({}, 0);
}

// Rank 1 has no room for the messages that it has not asked for.
SCENARIO(memory_runs_out) {
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  Buffer message(30'000);
  MPI_Barrier(MPI_COMM_WORLD);
  if (world.rank == 1) {
    const rlimit room{status_bytes("VmData") + 4 * mebibyte, RLIM_INFINITY};
    REQUIRE(setrlimit(RLIMIT_DATA, &room) == 0);
    receive({}, 0, 1);
  }
  for (int i = 0; world.rank == 0 && i < 1000; ++i) send(message, 1);
  send({}, world.partner(), 1);
  MPI_Barrier(MPI_COMM_WORLD);
}
