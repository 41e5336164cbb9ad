// Scenarios are MPI programs that check themselves. `scenarios NAME [ARGUMENT]` runs one.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <span>
#include <string>
#include <vector>

struct World {
  int rank;
  int size;
  std::string argument;

  int partner() const { return rank ^ 1; }
};

using Scenario = void (*)(const World&);
bool add_scenario(const char* name, Scenario scenario);

#define SCENARIO(name)                                        \
  static void name(const World& world);                       \
  static const bool name##_added = add_scenario(#name, name); \
  static void name([[maybe_unused]] const World& world)

void require(bool holds, const char* text, const char* file, int line);
#define REQUIRE(condition) require(condition, #condition, __FILE__, __LINE__)

using Bytes = std::span<char>;
using Buffer = std::vector<char>;

constexpr size_t mebibyte = 1 << 20;

// Every eight bytes depend on their place and on the seed.
void fill(Bytes bytes, uint64_t seed);
bool holds(Bytes bytes, uint64_t seed);

int send(Bytes bytes, int to, int tag = 0);
int receive(Bytes bytes, int from, int tag = 0);
MPI_Request start_send(Bytes bytes, int to, int tag = 0);
MPI_Request start_receive(Bytes bytes, int from, int tag = 0);
int finish(MPI_Request request);

// Private anonymous memory; at `address`, replacing what is there, if that is given.
Bytes map(size_t size, void* address = nullptr);
// One of Candor's own counts in this process, such as "bytes_read".
uint64_t counter(const std::string& name);
// A line of /proc/self/status, such as "VmPin".
size_t status_bytes(const std::string& name);
// The IP sockets that this process has opened since it started.
std::vector<int> own_sockets(bool listening);
// Makes no MPI call, and gives up after a minute.
void await_file(const std::string& path);
