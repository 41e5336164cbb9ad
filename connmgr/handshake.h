// What the two ends of a handshake have in common. control_message.h shows the exchange.
#pragma once

#include "connmgr/call.h"
#include "connmgr/connection_owner.h"
#include "diag/log.h"

namespace candor::connmgr {

struct ConnectContext {
  EventLoop& loop;
  const Self& self;
  const Settings& settings;
  const Log& log;
  ConnectionOwner& owner;
  Verdicts verdicts;
};

// How a handshake ended. `event` is joined, parted, aborted or fatal.
struct Ending {
  PeerEvent event;
  Carrier carrier = Carrier::none;
  bool could_be_better = false;  // TCP is a fallback, and RDMA is worth trying again
  std::optional<Failure> failure;
};

// The pair whose connection a handshake decides.
class HandshakeOwner {
 public:
  virtual const PeerState& state() const = 0;
  virtual const Trouble* trouble() const = 0;
  virtual Introduction introduction() const = 0;
  virtual void unlink() = 0;
  virtual void learn_card(Card card) = 0;
  // After a shortage. Says whether closing other connections may end it.
  virtual bool make_room() = 0;
  // The handshake is destroyed some time after this, and hears nothing more.
  virtual void end(Ending ending) = 0;

 protected:
  ~HandshakeOwner() = default;
};

class Handshake {
 public:
  Handshake(const Handshake&) = delete;
  virtual ~Handshake() = default;

  virtual void start() = 0;
  void hang_up();

 protected:
  Handshake(ConnectContext& context, HandshakeOwner& owner, std::unique_ptr<Channel> channel,
            Introduction peer);

  // False if the message is out of turn.
  virtual bool on_message(const ControlMessage& message) = 0;
  virtual void on_path_failed(const Refused& refusal) = 0;

  // Both are false after they have called on_path_failed().
  bool open_path(const Path& path);
  bool connect_path(const Endpoint& remote);
  void prove(Clock::duration deadline, std::function<void()> passed);
  void catch_up(const Position& theirs, std::function<void()> done);
  void later(Clock::duration delay, std::function<void()> work);

  std::vector<Port> read_ports();
  std::string account_for_peer() const;
  void note_failure(const Failure& failure);
  bool is_strict() const;

  void finish(Carrier carrier, bool could_be_better);
  void end(Ending ending);

  ConnectContext& context_;
  HandshakeOwner& owner_;
  std::unique_ptr<Channel> channel_;
  Introduction peer_;
  std::optional<Path> path_;
  std::unique_ptr<RdmaEnd> rdma_;
  std::optional<Failure> failure_;  // the first that kept this end from the best path
  std::string key_account_;         // the peer's

 private:
  using Check = std::function<Result<bool>()>;
  using Then = std::function<void(Result<bool>)>;

  void poll(Check check, Clock::duration left, Clock::duration waited, Then then);
  void give_up_path(const Failure& failure, bool transient, unsigned largest_packet = 0);
  Failure about_peer(Failure failure) const;
  std::optional<Failure> strictness_violation() const;
  void report(Carrier carrier);

  bool is_review_;  // it began with a connection that works
  bool failed_transiently_ = false;
  EventLoop::Subscription timer_;
};

}  // namespace candor::connmgr
