// Drives the whole core through candor.h from many threads, with no MPICH, so that ThreadSanitizer
// sees all of it. Each rank is a child process.
#include <gtest/gtest.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <atomic>
#include <cstring>
#include <mutex>
#include <random>
#include <thread>

#include "netmod/candor.h"

namespace {

constexpr int ranks = 3;
constexpr int threads = 4;
constexpr int rounds = 150;
constexpr size_t slot_size = 40'000;

struct Launcher {
  pthread_barrier_t barrier;
  std::array<std::array<char, CANDOR_CARD_SIZE>, ranks> cards;
} * launcher;

struct Request {
  std::vector<char> bytes;
  std::atomic<bool> done = false;
};

void require(bool holds) {
  if (!holds) std::abort();
}

void finish(void* request, const candor_error* error) {
  require(error == nullptr);
  if (request != nullptr) static_cast<Request*>(request)->done = true;
}

candor_host make_host() {
  candor_host host{};
  host.fetch_card = [](int peer, char* card) {
    std::memcpy(card, launcher->cards[peer].data(), CANDOR_CARD_SIZE);
  };
  host.barrier = [] { pthread_barrier_wait(&launcher->barrier); };
  host.deliver = [](void* request, const candor_status* status, const void* data) {
    std::copy_n(static_cast<const char*>(data), status->size,
                static_cast<Request*>(request)->bytes.data());
    finish(request, status->error);
  };
  host.place = [](void* request, const candor_status* /*status*/) {
    std::vector<char>& bytes = static_cast<Request*>(request)->bytes;
    return candor_space{request, bytes.data(), bytes.size()};
  };
  host.placed = [](void* request, const candor_status* status) { finish(request, status->error); };
  host.sent = host.sent_active = host.accessed = finish;
  host.returns_errors = [] { return false; };
  host.launcher_lost = [](int /*peer*/) { return false; };
  host.local_moves = [] { return uint64_t{0}; };
  host.name_envelope = [](const candor_envelope* /*envelope*/, char* text, size_t /*size*/) {
    *text = '\0';
  };

  host.name_wait = [](auto /*function*/) -> const char* { return nullptr; };
  host.list_local = [](candor_pending* /*pending*/, size_t /*most*/, bool /*racing*/) {
    return size_t{0};
  };
  return host;
}

class Rank {
 public:
  explicit Rank(int rank) : rank_(rank) {
    const std::array<int, ranks> hosts{};
    const std::string id = std::to_string(getppid());
    const candor_job job{rank, ranks, hosts.data(), true, false, true, id.c_str()};
    const candor_host host = make_host();
    require(candor_open(&job, &host, launcher->cards[rank].data(), &transport_) == nullptr);
    window_ = call(candor_open_window, 1, memory_.data(), 1);
    call(candor_attach, window_, memory_.data(), memory_.size());
    host.barrier();
    require(call(candor_start) == nullptr);
  }
  Rank(const Rank&) = delete;
  ~Rank() { require(call(candor_close, true) == nullptr); }

  // All ranks' threads of one number draw the same plan.
  void work(int thread) {
    std::mt19937 random(thread);
    for (int round = 0; round < rounds; ++round) {
      const int step = 1 + round / 25 % (ranks - 1);
      const std::vector<char> bytes(size_t{1} << random() % 22, static_cast<char>(random()));
      exchange((rank_ + step) % ranks, (rank_ + ranks - step) % ranks, thread, bytes,
               random() % 4 == 0);
      put_and_get((rank_ + step) % ranks, thread,
                  {std::min(bytes.size(), slot_size), bytes.front()});
      // Long enough for connections to be evicted.
      if (round % 25 == 24) std::this_thread::sleep_for(std::chrono::milliseconds(60));
    }
  }

 private:
  template <typename Function, typename... Arguments>
  auto call(Function function, Arguments... arguments)
      -> std::invoke_result_t<Function, candor_transport*, Arguments...> {
    const std::lock_guard guard(mutex_);
    return function(transport_, arguments...);
  }

  void progress() {
    int progressed = 0;
    require(call(candor_progress, &progressed) == nullptr);
    std::this_thread::yield();
  }

  void exchange(int to, int from, int tag, const std::vector<char>& bytes, bool then_compute) {
    Request sending;
    Request receiving{std::vector<char>(bytes.size())};
    call([&](candor_transport* transport) {
      const candor_message message{to,    {0, rank_, tag}, 0,           false, false,
                                   false, bytes.data(),    bytes.size()};
      candor_operation* pending = candor_send(transport, &message);
      pending != nullptr ? void(pending->request = &sending) : finish(&sending, nullptr);
    });
    if (then_compute) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    const candor_envelope pattern{0, from, tag};
    call(candor_receive, &pattern, from, &receiving);
    while (!sending.done || !receiving.done) progress();
    require(receiving.bytes == bytes);
  }

  void put_and_get(int peer, int thread, std::pair<size_t, char> contents) {
    std::array buffers{std::vector<char>(contents.first, contents.second),
                       std::vector<char>(contents.first)};
    for (std::vector<char>& buffer : buffers) {
      const candor_access access{peer, &buffer == buffers.data(), buffer.data(), buffer.size(),
                                 (rank_ * threads + thread) * int64_t{slot_size}};
      call(candor_start_access, window_, &access);
      while (!call(candor_complete, window_, peer, CANDOR_AT_TARGET)) progress();
    }
    require(buffers[0] == buffers[1]);
  }

  int rank_;
  std::mutex mutex_;
  std::vector<char> memory_ = std::vector<char>(slot_size * ranks * threads);
  candor_transport* transport_ = nullptr;
  candor_window* window_ = nullptr;
};

[[noreturn]] void be_rank(int number) {
  alarm(200);
  {
    Rank rank(number);
    std::vector<std::jthread> workers;
    workers.reserve(threads);
    for (int thread = 0; thread < threads; ++thread)
      workers.emplace_back(&Rank::work, &rank, thread);
  }
  std::exit(0);
}

TEST(Stress, ThreadsShareTheEngineWithItsServiceThread) {
  launcher = static_cast<Launcher*>(
      mmap(nullptr, sizeof *launcher, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  pthread_barrierattr_t shared{};
  pthread_barrierattr_init(&shared);
  pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
  pthread_barrier_init(&launcher->barrier, &shared, ranks);
  std::fflush(stdout);
  for (int rank = 0; rank < ranks; ++rank) {
    if (fork() == 0) be_rank(rank);
  }
  for (int rank = 0, status = -1; rank < ranks; ++rank) {
    wait(&status);
    EXPECT_EQ(status, 0);
  }
}

}  // namespace
