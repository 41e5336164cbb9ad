// Ranks that follow a script, so that a test can show in a few words who waits for whom.
//
// The argument has a line for each rank; the last serves the remaining ranks too. A line is steps
// between commas, such as "send 1 7 100, recv any 8".
#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <csignal>
#include <functional>
#include <map>
#include <sstream>
#include <thread>
#include <utility>

#include "tests/mpi/scenario.h"

namespace {

using Seconds = std::chrono::duration<double>;
using Clock = std::chrono::steady_clock;

class Actor {
 public:
  explicit Actor(const World& world) : world_(world) {}

  void perform(const std::string& step) {
    words_ = std::istringstream(step);
    std::string verb;
    if (!(words_ >> verb)) return;
    REQUIRE(verbs_.contains(verb));
    verbs_.at(verb)();
  }

 private:
  int number(int any = -1) {
    std::string word = "0";
    words_ >> word;
    return word == "any" ? any : std::stoi(word);
  }

  Seconds seconds() {
    double count = 0;
    words_ >> count;
    return Seconds(count);
  }

  // Takes a rank, a tag and perhaps a size.
  template <typename Start>
  MPI_Request start(Start call) {
    const int peer = number(MPI_ANY_SOURCE);
    const int tag = number(MPI_ANY_TAG);
    Buffer& buffer = buffers_.emplace_back(number());
    MPI_Request request = MPI_REQUEST_NULL;
    call(buffer.data(), static_cast<int>(buffer.size()), MPI_BYTE, peer, tag, comm_, &request);
    return request;
  }

  template <typename Work>
  void repeat(Work work) {
    for (const auto end = Clock::now() + seconds(); Clock::now() < end;) work();
  }

  void poll() {
    int found = 0;
    MPI_Iprobe(MPI_ANY_SOURCE, 99, comm_, &found, MPI_STATUS_IGNORE);
  }

  void reduce_together() {
    const auto end = Clock::now() + seconds();
    for (int over = 0; over == 0;) {
      over = Clock::now() >= end;
      MPI_Allreduce(MPI_IN_PLACE, &over, 1, MPI_INT, MPI_MAX, comm_);
    }
  }

  void update_window() {
    int* counter = nullptr;
    MPI_Win window = MPI_WIN_NULL;
    MPI_Win_allocate(sizeof(int), 1, MPI_INFO_NULL, comm_, &counter, &window);
    MPI_Win_lock_all(0, window);
    repeat([&] {
      MPI_Put(&world_.rank, 1, MPI_INT, world_.rank, 0, 1, MPI_INT, window);
      MPI_Win_flush(world_.rank, window);
      poll();
    });
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
  }

  void send_from_thread() {
    const Seconds delay = seconds();
    const int peer = number();
    threads_.emplace_back([delay, peer, tag = number()] {
      std::this_thread::sleep_for(delay);
      send({}, peer, tag);
    });
  }

  void idle_in_thread() {
    threads_.emplace_back([](const std::stop_token& stop) {
      std::mutex mutex;
      std::unique_lock lock(mutex);
      std::condition_variable_any().wait(lock, stop, [] { return false; });
    });
  }

  void run_command() {
    std::string command;
    std::getline(words_, command);
    REQUIRE(std::system(command.c_str()) == 0);
  }

  const World& world_;
  MPI_Comm comm_ = MPI_COMM_WORLD;
  std::istringstream words_;
  std::vector<Buffer> buffers_;
  std::vector<MPI_Request> started_;
  std::vector<std::jthread> threads_;
  const std::map<std::string, std::function<void()>> verbs_{
      {"send", [this] { finish(start(MPI_Isend)); }},
      {"ssend", [this] { finish(start(MPI_Issend)); }},
      {"recv", [this] { finish(start(MPI_Irecv)); }},
      {"isend", [this] { started_.push_back(start(MPI_Isend)); }},
      {"irecv", [this] { started_.push_back(start(MPI_Irecv)); }},
      {"waitall",
       [this] {
         for (const MPI_Request request : std::exchange(started_, {})) finish(request);
       }},
      {"probe", [this] { MPI_Probe(number(), 0, comm_, MPI_STATUS_IGNORE); }},
      {"barrier", [this] { MPI_Barrier(comm_); }},
      {"gather",
       [this] {
         Buffer all(world_.size);
         MPI_Allgather(MPI_IN_PLACE, 1, MPI_BYTE, all.data(), 1, MPI_BYTE, comm_);
       }},
      // From here on, steps count ranks from the other end.
      {"reverse", [this] { MPI_Comm_split(comm_, 0, -world_.rank, &comm_); }},
      {"sleep", [this] { std::this_thread::sleep_for(seconds()); }},
      {"spin", [this] { repeat([this] { poll(); }); }},
      {"nap",
       [this] {
         repeat([this] {
           for (int i = 0; i < 100; ++i) poll();
           usleep(10'000);
         });
       }},
      {"compute",
       [this] {
         repeat([this] {
           fill(scratch_, 1);
           poll();
         });
       }},
      {"reduce", [this] { reduce_together(); }},
      {"window", [this] { update_window(); }},
      {"thread_sends", [this] { send_from_thread(); }},
      {"thread_idles", [this] { idle_in_thread(); }},
      {"stop", [] { raise(SIGSTOP); }},
      {"run", [this] { run_command(); }},
  };
  Buffer scratch_ = Buffer(4 * mebibyte);
};

void follow_script(const World& world) {
  std::istringstream lines(world.argument);
  std::string own;
  std::string line;
  for (int rank = 0; rank <= world.rank && std::getline(lines, line); ++rank) own = line;
  Actor actor(world);
  std::istringstream steps(own);
  for (std::string step; std::getline(steps, step, ',');) actor.perform(step);
}

}  // namespace

SCENARIO(script) { follow_script(world); }
SCENARIO(threads_script) { follow_script(world); }
