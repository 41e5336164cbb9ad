// What ranks say to each other on the control channel.
#pragma once

#include <optional>
#include <variant>

#include "connmgr/card.h"
#include "connmgr/peer_state.h"
#include "connmgr/status/rank_state.h"
#include "connmgr/trouble.h"
#include "connmgr/verdicts.h"
#include "diag/report.h"
#include "diag/settings.h"

namespace candor::connmgr {

// One end of a queue pair, and a page that the other end may read to prove the path.
struct Endpoint {
  uint32_t queue_pair = 0;
  uint32_t first_packet = 0;
  uint64_t proof_address = 0;
  uint64_t proof_key = 0;
  std::vector<uint8_t> name;  // only for libfabric
};

// How the last connection ended at one end.
struct BreakAccount {
  std::string text;  // empty if nothing went wrong there
  bool first_hand = false;
  RefusedAccess refused;
};

struct Introduction {
  Identity identity;
  std::string host;
  LinkChoice link = LinkChoice::automatic;
  RemoteState standing;
  BreakAccount last_break;
  int rank = 0;  // as the hearer numbers its peers, so it is not sent
};

// The places in a pair of streams, once their connection has stopped.
struct Position {
  uint64_t received = 0;
  uint64_t kept_from = 0;  // earlier bytes cannot be sent again
};

enum class Carrier : uint8_t { none, tcp, rdma };

// The handshake. The leader asks, and the follower answers:
//
//   Hello     Welcome or Busy
//   Propose   Accept, after which the leader proves the path; as often as it takes
//   Commit    Committed, once the follower has proved the path too
//
// Any answer can be Refused. An old connection that works is used until the Commit. For the carrier
// `tcp`, the channel's own socket then carries the data.
struct Hello {
  Introduction from;
  bool parting = false;
  bool insistent = false;  // the caller has been put off often enough
};

struct Welcome {
  Introduction from;
  std::vector<Port> ports;
  bool has_adapter = false;  // so ports may yet appear
  std::vector<Verdict> verdicts;
  std::string key_account;  // what is known of the key in the other end's refused read
};

struct Busy {
  uint32_t epoch = 0;
};

struct Propose {
  Path path;  // as the follower sees it
  Endpoint endpoint;
};

struct Accept {
  Endpoint endpoint;
};

struct Refused {
  std::string text;
  bool transient = false;
  unsigned largest_packet = 0;  // that crossed in a failed proof
};

struct Commit {
  Carrier carrier = Carrier::none;
  Position position;
  std::string card;  // kept out of the Hello, which a stranger at a wrong address can read
  std::vector<Verdict> verdicts;
  std::string key_account;
};

struct Committed {
  Position position;
};

struct Received {};  // answers a Report

// A record of the engine's, or the answer to one, for a rank that is not reading its stream.
struct KeyCall {
  Identity from;
  std::vector<uint8_t> record;
};

// Asks a rank of a job on one host to let other jobs call it. The answer has its card.
struct Opening {
  std::string card;
};

using ControlMessage =
    std::variant<Hello, Welcome, Busy, Propose, Accept, Refused, Commit, Committed, Report,
                 Received, Inquiry, RankState, KeyCall, Opening>;

std::string encode(const ControlMessage& message);
Result<ControlMessage> decode_message(std::string_view text);

}  // namespace candor::connmgr
