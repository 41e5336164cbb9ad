// When connections are made, and what becomes of them.
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <thread>

#include "tests/mpi/scenario.h"

namespace {

using namespace std::chrono_literals;

std::vector<int> ip_sockets(bool listening) {
  std::vector<int> sockets;
  for (int descriptor = 0; descriptor < 1024; ++descriptor) {
    const auto option = [descriptor](int name) {
      int value = -1;
      socklen_t length = sizeof value;
      getsockopt(descriptor, SOL_SOCKET, name, &value, &length);
      return value;
    };
    const bool is_ip = option(SO_DOMAIN) == AF_INET || option(SO_DOMAIN) == AF_INET6;
    if (is_ip && (option(SO_ACCEPTCONN) == 1) == listening) sockets.push_back(descriptor);
  }
  return sockets;
}

// Hydra leaks sockets of its own to the ranks.
const std::array inherited{ip_sockets(false), ip_sockets(true)};

bool has_adapter_open() {
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    std::error_code ignored;
    if (read_symlink(entry, ignored).string().starts_with("/dev/infiniband")) return true;
  }
  return false;
}

}  // namespace

void await_file(const std::string& path) {
  for (int i = 0; i < 60'000 && !std::filesystem::exists(path); ++i)
    std::this_thread::sleep_for(1ms);
  REQUIRE(std::filesystem::exists(path));
}

std::vector<int> own_sockets(bool listening) {
  std::vector<int> own;
  std::ranges::set_difference(ip_sockets(listening), inherited[listening], std::back_inserter(own));
  return own;
}

SCENARIO(idle) {
  std::this_thread::sleep_for(200ms);
  REQUIRE(own_sockets(false).empty() && own_sockets(true).size() == 1);
}

SCENARIO(one_host) {
  MPI_Barrier(MPI_COMM_WORLD);
  REQUIRE(own_sockets(false).empty() && own_sockets(true).empty());
  REQUIRE(!has_adapter_open());
}

SCENARIO(ring) {
  Buffer out(100'000);
  Buffer in(out.size());
  const int before = (world.rank + world.size - 1) % world.size;
  fill(out, world.rank);
  const MPI_Request sending = start_send(out, (world.rank + 1) % world.size);
  receive(in, before);
  finish(sending);
  REQUIRE(holds(in, before));
}

// Every pair calls each other at once, and MPI_Finalize is the senders' very next call.
SCENARIO(all_at_once) {
  Buffer message(100);
  for (int peer = 0; peer < world.size; ++peer) {
    fill(message, world.rank);
    if (peer != world.rank) send(message, peer);
  }
  for (int peer = 0; peer < world.size; ++peer) {
    if (peer != world.rank) REQUIRE(receive(message, peer) == MPI_SUCCESS && holds(message, peer));
  }
}

SCENARIO(last_word) {
  static Buffer small(100);
  static Buffer large(3 * mebibyte);
  if (world.rank == 1) {
    fill(small, 1);
    fill(large, 2);
    send(small, 0);
    MPI_Request forgotten = start_send(large, 0);
    MPI_Request_free(&forgotten);
  } else {
    std::this_thread::sleep_for(300ms);
    receive(small, 1);
    receive(large, 1);
    REQUIRE(holds(small, 1) && holds(large, 2));
  }
}

// The sender makes no MPI call after its burst, the first of which also has to connect. The
// receiver answers through a file.
SCENARIO(burst_then_compute) {
  Buffer message(8);
  for (int round = 0; round < 3; ++round) {
    const std::string answer = world.argument + "/" + std::to_string(round);
    for (int i = 0; i < 50; ++i) {
      if (world.rank == 0) fill(message, i);
      world.rank == 0 ? send(message, 1) : receive(message, 0);
      REQUIRE(holds(message, i));
    }
    world.rank == 0 ? await_file(answer) : void(std::filesystem::create_directory(answer));
  }
}

SCENARIO(rank_dies) {
  MPI_Barrier(MPI_COMM_WORLD);
  // Closes the sockets without the launcher's noticing, so that it kills nobody.
  if (world.rank == 1) execlp("sleep", "sleep", "100", nullptr);
  std::this_thread::sleep_for(1s);
  MPI_Ssend(nullptr, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
}

SCENARIO(abort_a_copy) {
  MPI_Comm copy = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &copy);
  if (world.rank == 1) MPI_Abort(copy, 42);
  std::this_thread::sleep_for(60s);
}
