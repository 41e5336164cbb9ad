// Ranks, and strangers, that do not keep to the protocol.
#include <dlfcn.h>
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

// Before anyone connects, each rank's port gets more callers than it keeps waiting.
SCENARIO(strangers_call_first) {
  sockaddr_in own{};
  socklen_t length = sizeof own;
  REQUIRE(getsockname(own_sockets(true).at(0), reinterpret_cast<sockaddr*>(&own), &length) == 0);
  REQUIRE(own.sin_addr.s_addr == htonl(INADDR_LOOPBACK));
  Buffer garbage(5000);
  fill(garbage, 1);
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  for (size_t stranger = 0; stranger < 3000; ++stranger) {
    const int socket = ::socket(AF_INET, SOCK_STREAM, 0);
    REQUIRE(connect(socket, reinterpret_cast<sockaddr*>(&own), sizeof own) == 0);
    const std::array<size_t, 3> lengths{0, 3, garbage.size()};
    ::send(socket, garbage.data(), lengths[stranger % lengths.size()], MSG_NOSIGNAL);
  }
  int sum = world.rank;
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  REQUIRE(sum == world.size * (world.size - 1) / 2);
}
