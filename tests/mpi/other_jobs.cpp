// Jobs that spawn or meet others, start again, or lose a part to MPI_Abort.
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <fstream>
#include <thread>

#include "tests/mpi/scenario.h"

namespace {

// Every pair of ranks, of both sides, exchanges a message that is too large to be eager.
void talk_across(MPI_Comm between) {
  MPI_Comm all = MPI_COMM_NULL;
  MPI_Intercomm_merge(between, 0, &all);
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(all, &rank);
  MPI_Comm_size(all, &size);
  constexpr int length = 100'000;
  Buffer out(length);
  Buffer in(length);
  for (int step = 1; step < size; ++step) {
    const int from = (rank + size - step) % size;
    fill(out, rank);
    MPI_Sendrecv(out.data(), length, MPI_BYTE, (rank + step) % size, 0, in.data(), length, MPI_BYTE,
                 from, 0, all, MPI_STATUS_IGNORE);
    REQUIRE(holds(in, from));
  }
  MPI_Comm_free(&all);
  MPI_Comm_disconnect(&between);
}

}  // namespace

// The children end long before their parents. The second lot wraps around four hosts.
SCENARIO(spawn) {
  std::string name = "be_spawned";
  std::array<char*, 2> arguments{name.data(), nullptr};
  for (const int count : {2, 5}) {
    MPI_Comm children = MPI_COMM_NULL;
    MPI_Comm_spawn(std::filesystem::read_symlink("/proc/self/exe").c_str(), arguments.data(), count,
                   MPI_INFO_NULL, 0, MPI_COMM_WORLD, &children, MPI_ERRCODES_IGNORE);
    talk_across(children);
  }
  usleep(300'000);
  MPI_Barrier(MPI_COMM_WORLD);
}

SCENARIO(be_spawned) {
  MPI_Comm parents = MPI_COMM_NULL;
  MPI_Comm_get_parent(&parents);
  talk_across(parents);
  MPI_Finalize();
  std::exit(0);
}

// These two pass the port's name through the argument's folder.
SCENARIO(accept_a_job) {
  Buffer port(MPI_MAX_PORT_NAME);
  if (world.rank == 0) {
    MPI_Open_port(MPI_INFO_NULL, port.data());
    std::ofstream(world.argument + "/draft") << port.data();
    std::filesystem::rename(world.argument + "/draft", world.argument + "/port");
  }
  MPI_Comm other = MPI_COMM_NULL;
  MPI_Comm_accept(port.data(), MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other);
  talk_across(other);
}

SCENARIO(connect_to_a_job) {
  std::string port;
  await_file(world.argument + "/port");
  std::getline(std::ifstream(world.argument + "/port"), port);
  MPI_Comm other = MPI_COMM_NULL;
  MPI_Comm_connect(port.c_str(), MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other);
  talk_across(other);
}

// The odd ranks abort their half, and the even ones go on.
SCENARIO(abort_a_half) {
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, world.rank % 2, 0, &half);
  if (world.rank == 1) usleep(200'000), MPI_Abort(half, 42);
  if (world.rank % 2 == 0) usleep(500'000);
  MPI_Barrier(half);
  REQUIRE(world.rank % 2 == 0);
}

// main() has opened and closed one, so this is PMI's second start.
SCENARIO(after_a_session) { MPI_Barrier(MPI_COMM_WORLD); }

SCENARIO(look_up_an_absent_name) {
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  Buffer port(MPI_MAX_PORT_NAME);
  REQUIRE(MPI_Lookup_name("absent", MPI_INFO_NULL, port.data()) != MPI_SUCCESS);
}

// Each first send fetches a card through PMI, which another thread is keeping busy.
SCENARIO(threads_share_pmi) {
  Buffer word(8);
  if (world.rank != 0) return void(receive(word, 0));
  MPI_Publish_name("name", MPI_INFO_NULL, "port");
  std::atomic<int> lookups = 0;
  const std::jthread asker([&](const std::stop_token& stop) {
    for (Buffer port(MPI_MAX_PORT_NAME); !stop.stop_requested(); ++lookups) {
      MPI_Lookup_name("name", MPI_INFO_NULL, port.data());
      REQUIRE(port.data() == std::string("port"));
    }
  });
  for (int rank = 1; rank < world.size; ++rank) {
    for (const int before = lookups; lookups == before;) std::this_thread::yield();
    send(word, rank);
  }
}
