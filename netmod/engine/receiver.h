// The receiving half of the engine: matches messages with receives, and hands them to the host.
#pragma once

#include "diag/counters.h"
#include "netmod/engine/buffer_faults.h"
#include "netmod/engine/fetcher.h"
#include "netmod/engine/flow_control.h"
#include "netmod/engine/inbox.h"

namespace candor::engine {

class Receiver {
 public:
  Receiver(const candor_host& host, EngineOwner& owner, Packer& packer, FlowControl& flow)
      : host_(host), owner_(owner), flow_(flow), fetcher_(messages_, owner, packer) {}

  Fetcher& fetcher() { return fetcher_; }

  // From the application. See candor.h.
  candor_operation* receive(const candor_envelope& pattern, int peer, void* request) {
    if (Unexpected* message = unexpected_.oldest_match(pattern)) {
      claim_unexpected(static_cast<Message&>(*message), request);
      return nullptr;
    }
    PostedReceive& receive = receives_.make();
    receive.request = request;
    receive.key = pattern;
    receive.peer = peer;
    posted_.add(receive);
    return &receive;
  }
  void cancel(candor_operation& posted) {
    auto& receive = static_cast<PostedReceive&>(posted);
    posted_.remove(receive);
    receives_.drop(receive);
  }
  candor_operation* probe(const candor_envelope& pattern, bool take, candor_status& status);
  void receive_taken(candor_operation& taken, void* request) {
    claim(static_cast<Message&>(taken), request);
  }

  // From a peer. The usual case: an eager message is whole, and false unless a receive awaits it.
  bool deliver_if_expected(Peer& peer, const Label& label, Bytes payload) {
    void* request = nullptr;
    if (!take_posted(label.envelope, request)) return false;
    count_arrival(payload.size());
    flow_.on_arrival(peer, charge_for(payload.size()));
    const candor_status status{label.envelope, static_cast<uint8_t>(label.marks), payload.size()};
    host_.deliver(request, &status, payload.data());
    return true;
  }
  // `send` is set for a synchronous message.
  Destination on_eager(Peer& peer, const Record& record, const Label& label,
                       std::optional<uint64_t> send);
  void on_announce(Peer& peer, const Record& record, const Announce& announce);
  Destination on_active(Peer& peer, const Record& record, int handler, Bytes header);
  void on_active_announce(Peer& peer, const Record& record, const ActiveAnnounce& announce,
                          Bytes header);
  void on_offer(Peer& peer, const Offer& offer);
  // Nothing if the record makes no sense.
  std::optional<Destination> on_data(Peer& peer, const Record& record, const Data& data);
  void on_payload(Message& message, size_t size, Arrival arrival);
  void on_read(uint64_t token);

  // Whether senders are blocked only because this rank has no room for their messages.
  bool is_withholding() const { return !held_back_.empty(); }
  bool awaits_withheld_sender();
  void fetch_held_back();
  bool is_busy();

  // With the peer's error: its unfinished messages, and receives from it.
  void fail_receives(Peer& peer, bool wildcards_too);
  void fail(candor_operation& posted, const candor_error& error);

  template <typename Visit>
  void for_each(Visit visit) {
    receives_.for_each([&](const PostedReceive& receive) {
      visit(Operation{CANDOR_RECEIVE, receive.peer, 0, receive.key});
    });
    messages_.for_each([&](const Message& message) { visit(message.operation()); });
  }

 private:
  static void count_arrival(uint64_t size) {
    ++counters.messages_received;
    counters.bytes_received += size;
  }
  bool take_posted(const candor_envelope& envelope, void*& request) {
    PostedReceive* receive = posted_.oldest_match(envelope);
    if (receive == nullptr) return false;
    request = receive->request;
    cancel(*receive);
    return true;
  }

  Message& track(Peer& peer, const Label& label, uint64_t size, Message::Payload payload);
  void track_announced(Message& message, const Record& record, uint64_t send);
  void claim_unexpected(Message& message, void* request);
  void store(Message& message);
  void claim(Message& message, void* request);
  void give_space(Message& message, const candor_space& space);
  void fetch(Message& message);
  Destination destination(Message& message) const;
  BufferUse use_of(const Message& message) const;
  void buffer_vanished(Message& message);
  void finish(Message& message);
  void drop(Message& message);

  const candor_host& host_;
  EngineOwner& owner_;
  FlowControl& flow_;
  link::Spares spares_;
  Slab<PostedReceive> receives_;
  Slab<Message> messages_;
  PostedQueue posted_;
  UnexpectedQueue unexpected_;
  Fetcher fetcher_;
  std::deque<uint64_t> held_back_;
};

}  // namespace candor::engine
