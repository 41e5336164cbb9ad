// This rank's dealings with one peer: turns what happens into events, and actions into calls.
#pragma once

#include "connmgr/handshake.h"

namespace candor::connmgr {

class Connector;

// Connections, and other sockets.
struct Tally {
  int rdma = 0;
  int tcp = 0;
  int channels = 0;
};

class Pair final : private HandshakeOwner {
 public:
  Pair(Connector& connector, int peer);
  ~Pair() = default;

  const PeerState& state() const override { return state_; }
  Carrier carrier() const { return carrier_; }
  const Card* card() const { return card_ ? &*card_ : nullptr; }
  bool is_parting() const { return parting_; }
  void learn_card(Card card) override { card_ = std::move(card); }

  void need() { apply(PeerEvent::needed); }
  void unlink() override { apply(PeerEvent::unlinked); }
  void part();

  void give_up(const Failure& failure);
  void on_hello(std::unique_ptr<Channel> channel, const Hello& hello);
  // When the connector's pace allows the call that this pair asked for.
  void dial();

  // Says for how many of these looks in a row the connection has been idle.
  unsigned look_for_idleness();
  // Decides from a failed call whether the peer has died.
  Failure explain(Failure failure) const;

 private:
  const Trouble* trouble() const override { return trouble_.get(); }
  Introduction introduction() const override;
  bool make_room() override;
  void end(Ending ending) override;

  PeerAction apply(PeerEvent event, RemoteState other = {});
  void on_answer(Result<Call::Answer> answer);
  void begin(std::unique_ptr<Handshake> handshake, const Introduction& peer);
  void stop_connection();
  void set_timers(PeerAction action);
  void try_rdma_later();
  void recount();

  Connector& connector_;
  int peer_;
  const std::string* host_;
  PeerState state_;
  Carrier carrier_ = Carrier::none;
  bool parting_ = false;
  bool holds_old_socket_ = false;
  bool hopes_for_rdma_ = false;
  uint8_t aborted_handshakes_ = 0;  // handshakes in a row that ended early
  uint8_t busy_answers_ = 0;        // likewise, calls that met Busy
  uint8_t fruitless_ = 0;           // likewise, connections that broke before delivering anything
  uint8_t rdma_attempts_ = 0;       // since the pair fell back
  unsigned idle_looks_ = 0;
  uint64_t traffic_seen_ = 0;    // at the last of those looks
  uint64_t traffic_joined_ = 0;  // when the connection was made
  Tally counted_;
  std::optional<Card> card_;
  std::unique_ptr<Trouble> trouble_;
  std::unique_ptr<Call> call_;
  std::unique_ptr<Handshake> handshake_;
  EventLoop::Subscription timer_;
  EventLoop::Subscription silence_timer_;
};

}  // namespace candor::connmgr
