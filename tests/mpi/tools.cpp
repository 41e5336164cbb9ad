// What tools and launchers see of a job.
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <thread>

#include "tests/mpi/scenario.h"

namespace {

using namespace std::chrono_literals;

struct Text {
  std::array<char, 512> letters{};
  int size = letters.size();

  char* data() { return letters.data(); }
};

struct Category {
  std::vector<int> settings;
  std::vector<int> counters;
};

Category our_category() {
  int index = 0;
  int settings = 0;
  int counters = 0;
  int children = 0;
  REQUIRE(MPI_T_category_get_index("CANDOR", &index) == MPI_SUCCESS);
  MPI_T_category_get_info(index, nullptr, nullptr, nullptr, nullptr, &settings, &counters,
                          &children);
  Category category{std::vector<int>(settings), std::vector<int>(counters)};
  MPI_T_category_get_cvars(index, settings, category.settings.data());
  MPI_T_category_get_pvars(index, counters, category.counters.data());
  return category;
}

std::string describe_setting(int index) {
  Text name;
  Text meaning;
  int scope = 0;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_T_cvar_get_info(index, name.data(), &name.size, nullptr, &type, nullptr, meaning.data(),
                      &meaning.size, nullptr, &scope);
  REQUIRE(type == MPI_CHAR && scope == MPI_T_SCOPE_READONLY);
  MPI_T_cvar_handle handle = MPI_T_CVAR_HANDLE_NULL;
  int capacity = 0;
  MPI_T_cvar_handle_alloc(index, nullptr, &handle, &capacity);
  Buffer value(capacity);
  // MPICH checks no argument before MPI_Init.
  int checks = 0;
  MPI_Initialized(&checks);
  if (checks) REQUIRE(MPI_T_cvar_write(handle, value.data()) != MPI_SUCCESS);
  REQUIRE(MPI_T_cvar_read(handle, value.data()) == MPI_SUCCESS);
  MPI_T_cvar_handle_free(&handle);
  return std::string(name.data()) + "=" + value.data() + " # " + meaning.data() + "\n";
}

// Counts from its construction, as MPI_T has it.
class Counter {
 public:
  Counter(MPI_T_pvar_session session, int index) : session_(session) {
    int kind = 0;
    int read_only = 0;
    int continuous = 0;
    int count = 0;
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_T_pvar_get_info(index, name_.data(), &name_.size, nullptr, &kind, &type, nullptr,
                        meaning_.data(), &meaning_.size, nullptr, &read_only, &continuous, nullptr);
    REQUIRE(kind == MPI_T_PVAR_CLASS_COUNTER && type == MPI_UNSIGNED_LONG_LONG);
    REQUIRE(read_only && continuous);
    REQUIRE(MPI_T_pvar_handle_alloc(session, index, nullptr, &handle_, &count) == MPI_SUCCESS);
  }

  std::string describe() {
    unsigned long long value = 0;
    REQUIRE(MPI_T_pvar_read(session_, handle_, &value) == MPI_SUCCESS);
    return std::string(name_.data()) + "=" + std::to_string(value) + " # " + meaning_.data() + "\n";
  }

 private:
  MPI_T_pvar_session session_;
  MPI_T_pvar_handle handle_ = MPI_T_PVAR_HANDLE_NULL;
  Text name_;
  Text meaning_;
};

// A line of "name=value # meaning" for each variable, with what `work` added to the counters.
template <typename Work>
std::string list_variables(Work work) {
  int provided = 0;
  REQUIRE(MPI_T_init_thread(MPI_THREAD_FUNNELED, &provided) == MPI_SUCCESS);
  const Category category = our_category();
  MPI_T_pvar_session session = MPI_T_PVAR_SESSION_NULL;
  MPI_T_pvar_session_create(&session);
  std::vector<Counter> counters;
  counters.reserve(category.counters.size());
  for (const int index : category.counters) counters.emplace_back(session, index);
  work();
  std::string lines;
  for (const int index : category.settings) lines += describe_setting(index);
  for (Counter& counter : counters) lines += counter.describe();
  MPI_T_pvar_session_free(&session);
  MPI_T_finalize();
  return lines;
}

// Scenarios start after MPI_Init, so this one runs before main.
const bool listed_early = [] {
  if (std::getenv("LIST_BEFORE_INIT") == nullptr) return false;
  const std::string first = list_variables([] {});
  REQUIRE(list_variables([] {}) == first);
  std::fputs(first.c_str(), stdout);
  int provided = 0;
  MPI_T_init_thread(MPI_THREAD_FUNNELED, &provided);
  return setenv("CANDOR_QP_TIMEOUT", "21", 1) == 0;
}();

// Rank 0 prints the variables after ten round trips of 1000 bytes.
SCENARIO(variables) {
  const std::string lines = list_variables([&] {
    Buffer message(1000);
    for (int trip = 0; trip < 10 && world.partner() < world.size; ++trip) {
      if (world.rank % 2 == 0) send(message, world.partner());
      receive(message, world.partner());
      if (world.rank % 2 == 1) send(message, world.partner());
    }
  });
  if (world.rank == 0) std::fputs(lines.c_str(), stdout);
  if (listed_early) MPI_T_finalize();
}

SCENARIO(nothing) {}

SCENARIO(lone_shared_window) {
  char* memory = nullptr;
  char* found = nullptr;
  MPI_Aint size = 0;
  int unit = 0;
  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_allocate_shared(64, 4, MPI_INFO_NULL, MPI_COMM_SELF, static_cast<void*>(&memory),
                          &window);
  MPI_Win_shared_query(window, MPI_PROC_NULL, &size, &unit, static_cast<void*>(&found));
  REQUIRE(found == memory && size == 64 && unit == 4);
  MPI_Win_free(&window);
}

// The argument is rank 1's fate and then the others', as in "killed abort". No message is sent, so
// only the launcher acts.
SCENARIO(one_rank_leaves) {
  const auto asks = [&](const char* word) {
    return world.argument.find(word) != std::string::npos;
  };
  // Lets every rank leave MPI_Init.
  std::this_thread::sleep_for(300ms);
  if (world.rank == 1) {
    if (asks("killed")) raise(SIGTERM);
    if (asks("gives-up")) MPI_Abort(MPI_COMM_WORLD, 5);
    _exit(asks("fails") ? 3 : 0);
  }
  if (asks("finalize")) return;
  std::this_thread::sleep_for(1s);
  // In one write, which std::puts does not make.
  std::fwrite("survived\n", 9, 1, stdout);
  std::fflush(stdout);
  if (asks("abort") && world.rank == 0) {
    std::this_thread::sleep_for(300ms);
    MPI_Abort(MPI_COMM_WORLD, 42);
  }
  if (asks("exit")) _exit(0);
  std::this_thread::sleep_for(60s);
}

}  // namespace
