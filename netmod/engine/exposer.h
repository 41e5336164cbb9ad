// The target's side of puts and gets. It hands out keys to its windows' memory, and serves the
// peers that have none through the stream.
#pragma once

#include "netmod/engine/inbox.h"
#include "netmod/engine/key_requests.h"
#include "netmod/engine/sender.h"
#include "netmod/engine/window.h"

namespace candor::engine {

class Exposer {
 public:
  Exposer(Windows& windows, KeyRequests& key_requests, Sender& sender, Packer& packer,
          EngineOwner& owner)
      : windows_(windows),
        key_requests_(key_requests),
        sender_(sender),
        packer_(packer),
        owner_(owner) {}

  static void attach(Window& window, const void* start, size_t size);
  // Other memory may be attached at that address once the window's `revocations` are answered.
  void detach(Window& window, const void* start);

  Destination on_put(Peer& peer, const Record& record, const Put& put);
  void on_get(Peer& peer, const Get& get);
  // On either thread.
  KeyReply grant(Peer& peer, const KeyRequest& request);

 private:
  // Null, and the end of the peer, if the bytes are not all in the window.
  std::byte* locate(Peer& peer, const char* access, const Place& place, uint64_t size);

  Windows& windows_;
  KeyRequests& key_requests_;
  Sender& sender_;
  Packer& packer_;
  EngineOwner& owner_;
};

}  // namespace candor::engine
