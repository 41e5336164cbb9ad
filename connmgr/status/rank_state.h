// What a rank says of itself to `candor status`, and to ranks that have long been waiting for it.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace candor::connmgr {

struct Inquiry {
  enum class Depth : uint8_t { alive, summary, detail };

  Depth depth = Depth::alive;
  bool wants_cards = false;
  std::vector<int> look_up;  // host mates that do not answer for themselves
};

// What the kernel says of a rank.
struct Process {
  int pid = 0;
  std::string state;  // such as "running" or "stopped"; empty if unknown
};

enum class Activity : uint8_t {
  computing,      // outside MPI, or only looking in now and then
  communicating,  // inside MPI, and messages move
  waiting,
  finalizing,
};

// Why a waiting rank might yet act, though nothing reaches it.
enum class Doubt : uint8_t { none, only_polls, other_threads };

struct Pending {
  enum class Role : uint8_t { send, receive, unmatched };

  Role role = Role::send;
  int peer = 0;  // a rank in the job; negative for any, or if that is unknown
  uint64_t size = 0;
  bool one_sided = false;  // it has no envelope
  uint32_t context = 0;
  int source = 0;  // a rank in the communicator; negative for any
  int tag = 0;     // negative for any
  std::string envelope_name;
  bool shared_memory = false;
  // Only the receiver of a shared-memory send knows what it is, and says so with this.
  bool holds_sender = false;
};

struct ConnectionState {
  int peer = 0;
  std::string carrier;  // "verbs", "ofi", "tcp", "none" or "failed"
  bool shaking_hands = false;
  uint32_t epoch = 0;
  uint64_t sent = 0;
  uint64_t received = 0;
  uint64_t unsent = 0;
  uint64_t credit = 0;
};

struct RankState {
  int rank = 0;
  int ranks = 0;
  std::string host;
  Process process;
  Activity activity = Activity::computing;
  std::string call;  // the MPI function that it is waiting in; empty if unknown
  Doubt doubt = Doubt::none;
  double blocked_seconds = 0;  // for how long it has been waiting beyond doubt, or finalizing
  double seconds = 0;          // for how long it has been outside MPI, or has seen nothing move
  double ask_again_in = 0;     // longer when many are asking

  // From Depth::summary on. Long lists are cut short.
  std::vector<int> waits_for;     // the peers of its pending sends and receives
  bool waits_for_any = false;     // it has a wildcard receive, or what it waits for is unknown
  std::vector<int> may_wait_for;  // through shared memory or a window, where waits cannot be seen
  bool shares_memory = false;
  bool has_traffic = false;  // bytes, or a connection for them, are on their way
  std::vector<Pending> pending;
  uint64_t pending_in_all = 0;

  // Only for Depth::detail.
  std::vector<ConnectionState> connections;
  uint64_t registered_bytes = 0;
  std::map<std::string, uint64_t> counters;

  std::map<int, std::string> cards;  // of its relatives, which lead to every rank
  std::map<int, Process> looked_up;
};

// "receive from rank 3, tag 7, MPI_COMM_WORLD"
std::string describe(const Pending& pending);

}  // namespace candor::connmgr
