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
  template <typename Call, typename... Last>
  void transfer(Call call, Last... last) {
    const int peer = number(MPI_ANY_SOURCE);
    const int tag = number(MPI_ANY_TAG);
    Buffer& buffer = buffers_.emplace_back(number());
    call(buffer.data(), static_cast<int>(buffer.size()), MPI_BYTE, peer, tag, comm_, last...);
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
      {"send", [this] { transfer(MPI_Send); }},
      {"ssend", [this] { transfer(MPI_Ssend); }},
      {"recv", [this] { transfer(MPI_Recv, MPI_STATUS_IGNORE); }},
      {"isend", [this] { transfer(MPI_Isend, &started_.emplace_back()); }},
      {"irecv", [this] { transfer(MPI_Irecv, &started_.emplace_back()); }},
      {"waitall",
       [this] {
         std::vector<MPI_Status> statuses(started_.size());
         MPI_Waitall(static_cast<int>(started_.size()), started_.data(), statuses.data());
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
      {"compute",
       [this] {
         repeat([this] {
           fill(scratch_, 1);
           poll();
         });
       }},
      {"reduce", [this] { reduce_together(); }},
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
