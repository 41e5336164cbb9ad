#include <dlfcn.h>
#include <sys/mman.h>

#include <cstring>
#include <fstream>
#include <map>

#include "netmod/candor.h"
#include "tests/mpi/scenario.h"

namespace {

std::map<std::string, Scenario>& scenarios() {
  static std::map<std::string, Scenario> all;
  return all;
}

template <typename Visit>
bool each_word(Bytes bytes, uint64_t seed, Visit visit) {
  char* data = bytes.data();
  const size_t size = bytes.size();
  for (size_t at = 0; at < size; at += sizeof seed) {
    const uint64_t word = (at + 1) * 0x9e3779b97f4a7c15 + seed * 0x0101010101010101;
    if (!visit(data + at, &word, size - at < sizeof word ? size - at : sizeof word)) return false;
  }
  return true;
}

}  // namespace

bool add_scenario(const char* name, Scenario scenario) {
  return scenarios().emplace(name, scenario).second;
}

void require(bool holds, const char* text, const char* file, int line) {
  if (holds) return;
  std::fprintf(stderr, "%s:%d: failed: %s\n", file, line, text);
  MPI_Abort(MPI_COMM_WORLD, 1);
}

void fill(Bytes bytes, uint64_t seed) {
  each_word(bytes, seed,
            [](char* at, const void* word, size_t size) { return std::memcpy(at, word, size); });
}

bool holds(Bytes bytes, uint64_t seed) {
  return each_word(bytes, seed, [](char* at, const void* word, size_t size) {
    return std::memcmp(at, word, size) == 0;
  });
}

int send(Bytes bytes, int to, int tag) {
  return MPI_Send_c(bytes.data(), bytes.size(), MPI_BYTE, to, tag, MPI_COMM_WORLD);
}

int receive(Bytes bytes, int from, int tag) { return finish(start_receive(bytes, from, tag)); }

MPI_Request start_send(Bytes bytes, int to, int tag) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Isend_c(bytes.data(), bytes.size(), MPI_BYTE, to, tag, MPI_COMM_WORLD, &request);
  return request;
}

MPI_Request start_receive(Bytes bytes, int from, int tag) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv_c(bytes.data(), bytes.size(), MPI_BYTE, from, tag, MPI_COMM_WORLD, &request);
  return request;
}

int finish(MPI_Request request) {
  int error_class = MPI_SUCCESS;
  MPI_Error_class(MPI_Wait(&request, MPI_STATUS_IGNORE), &error_class);
  return error_class;
}

Bytes map(size_t size, void* address) {
  void* memory = mmap(address, size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | (address ? MAP_FIXED : 0), -1, 0);
  REQUIRE(memory != MAP_FAILED);
  return {static_cast<char*>(memory), size};
}

uint64_t counter(const std::string& name) {
  const auto find =
      reinterpret_cast<decltype(&candor_counter)>(dlsym(RTLD_DEFAULT, "candor_counter"));
  REQUIRE(find != nullptr);
  candor_variable variable{};
  for (size_t index = 0;; ++index) {
    const uint64_t* count = find(index, &variable);
    REQUIRE(count != nullptr);
    if (variable.name == "candor_" + name) return *count;
  }
}

size_t status_bytes(const std::string& name) {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word && word != name + ":";) {
  }
  size_t kibibytes = 0;
  REQUIRE(bool(status >> kibibytes));
  return kibibytes << 10;
}

int main(int argc, char** argv) {
  World world{.argument = argc > 2 ? argv[2] : ""};
  const std::string name = argc > 1 ? argv[1] : "";
  if (name == "after_a_session") {
    MPI_Session session = MPI_SESSION_NULL;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Session_finalize(&session);
  }
  int provided = 0;
  MPI_Init_thread(&argc, &argv,
                  name.starts_with("threads") ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED,
                  &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &world.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &world.size);
  REQUIRE(scenarios().contains(name));
  scenarios()[name](world);
  MPI_Finalize();
  if (world.rank == 0) std::fputs("scenario passed\n", stdout);
}
