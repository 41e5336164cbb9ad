// The origin's side of puts and gets. They are RDMA writes and reads where the target has granted a
// key, and otherwise records in the stream. A piece that a broken connection loses is done again.
#pragma once

#include "netmod/engine/inbox.h"
#include "netmod/engine/key_requests.h"
#include "netmod/engine/sender.h"
#include "netmod/engine/window.h"

namespace candor::engine {

struct Access {
  uint64_t id;
  Target* target = nullptr;
  bool is_put = false;
  Place place{};
  std::span<std::byte> local;
  std::vector<std::byte> copy;  // of small puts, which adjoining ones can extend
  size_t left = 0;
  void* request = nullptr;
};

class Accessor {
 public:
  // The token of all its transfers.
  static constexpr uint64_t token = UINT64_MAX;

  Accessor(const candor_host& host, KeyRequests& key_requests, Sender& sender, Packer& packer,
           EngineOwner& owner)
      : host_(host), key_requests_(key_requests), sender_(sender), packer_(packer), owner_(owner) {}

  // Returns the number of the target's accesses that are unfinished.
  size_t start(Window& window, Peer& peer, const candor_access& access);
  // Does what it can towards the completion, and says whether that has come.
  bool complete(Window& window, int peer, bool at_target);
  // Says whether anything happened.
  bool progress() { return (!with_waiting_.empty() || !finished_.empty()) && attend(); }

  // Nothing if the record makes no sense.
  std::optional<Destination> on_got(Peer& peer, const Record& record);
  void finish_got(Peer& peer, Arrival arrival);
  void on_transfer(Peer& peer);

  // These may be called on either thread.
  static void on_answer(Target& target, const KeyReply& answer);
  static void on_revocation(Target& target, const KeyRequest& request);
  void interrupt(Peer& peer);

  void fail_accesses(Peer& peer);

 private:
  static bool extend_last_put(Target& target, const Place& place, Bytes bytes);
  Access& track(Target& target, bool is_put, const Place& place, std::span<std::byte> local);
  bool complete(Target& target, bool at_target);
  bool attend();
  void advance(Target& target);
  bool issue_next(Target& target);
  static const KeyReply* find_grant(Target& target, const Place& place);
  bool prepare_local(Peer& peer, Piece& piece);
  bool transfer(Target& target, const KeyReply& grant, size_t size);
  void stream(Target& target, size_t size);
  void finish(const Piece& piece, const candor_error* error = nullptr);

  const candor_host& host_;
  KeyRequests& key_requests_;
  Sender& sender_;
  Packer& packer_;
  EngineOwner& owner_;
  Slab<Access> accesses_;
  List<Target> with_waiting_;
  std::vector<std::pair<void*, const candor_error*>> finished_;
};

}  // namespace candor::engine
