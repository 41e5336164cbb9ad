// All that a rank publishes through PMI: how to call it, and the secret that admits callers.
#pragma once

#include "connmgr/interfaces.h"

namespace candor::connmgr {

// Changes whenever control messages, frames or records do.
constexpr unsigned wire_version = 6;
constexpr size_t longest_card = 199;

// Two halves, so that whoever answers at a wrong address learns nothing that it can answer with.
struct Token {
  uint64_t call = 0;
  uint64_t answer = 0;
};

struct Card {
  Token token;
  uint64_t network_id = 0;  // equal for ranks that share a loopback interface
  uint16_t port = 0;
  std::vector<IpAddress> addresses;
  std::string local_name;  // never published; if it is set, calls go to that local socket
};

// Tells a process from those of every other job.
struct Identity {
  uint64_t job = 0;
  int rank = 0;

  auto operator<=>(const Identity&) const = default;
};

// What a process of another job needs to call this one.
struct Name {
  Identity identity;
  Card card;
};

std::string host_name();

// A card with a fresh token, for the calling process.
Result<Card> make_card();

// Leaves out the last addresses if they do not fit.
std::string encode(const Card& card);
Result<Card> decode_card(const std::string& text);
// Bytes rather than text, since MPI's port names are short.
std::string encode(const Name& name, size_t longest);
Result<Name> decode_name(std::string_view bytes);

}  // namespace candor::connmgr
