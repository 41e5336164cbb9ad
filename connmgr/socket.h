// The socket calls of the control plane. Every socket is non-blocking and closed on exec.
#pragma once

#include <chrono>

#include "connmgr/interfaces.h"
#include "diag/descriptor.h"

namespace candor::connmgr {

struct ListeningSocket {
  Descriptor socket;
  uint16_t port;
};

// Raises the soft limit, as far as it can, so that our sockets do not use up the application's.
// Returns how many we may keep open for long.
size_t make_room_for_sockets(size_t count);

Result<ListeningSocket> listen_on(PortRange range, bool loopback_only);

// A TCP caller then takes no descriptor until it speaks, or has been silent for that long.
void defer_accepts(const Descriptor& listening, std::chrono::seconds silence);

// An empty descriptor if nobody is waiting.
Result<Descriptor> accept_from(const Descriptor& listening);

// The socket turns writable when the attempt ends; finish_connect() then says how.
Result<Descriptor> start_connect(const IpAddress& address, uint16_t port);
Result<> finish_connect(const Descriptor& socket, const IpAddress& address, uint16_t port);

// The kernel then fails the socket if the other host stops answering for half a minute. A stopped
// process does not stop its host from answering.
void keep_alive(const Descriptor& socket, bool wanted = true);

// How many bytes went, which may be none.
Result<size_t> send_some(const Descriptor& socket, std::string_view bytes);

// How many bytes came, which may be none. The other end's closing is a `peer_died` failure.
Result<size_t> receive_some(const Descriptor& socket, std::span<char> space);

}  // namespace candor::connmgr
