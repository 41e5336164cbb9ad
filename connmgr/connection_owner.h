// What connecting needs from the layer above. Any of it may be called on the service thread.
#pragma once

#include "connmgr/control_message.h"
#include "diag/descriptor.h"

namespace candor::connmgr {

// A queue pair while it is being set up.
class RdmaEnd {
 public:
  virtual ~RdmaEnd() = default;
  virtual Endpoint endpoint() const = 0;
  virtual Result<> connect(const Endpoint& remote) = 0;
  // The proof reads one packet of each size from the peer, up to the path's MTU.
  virtual void start_proof() = 0;
  // Fails with ETIMEDOUT if the adapter gave up for lack of an answer.
  virtual Result<bool> proof_passed() = 0;
  virtual unsigned largest_packet_proved() const = 0;
};

class ConnectionOwner : public Warnings {
 public:
  // A process of another job is given the next number. Nothing if there is no such rank.
  virtual std::optional<int> number_of(const Identity& identity) = 0;

  // Empty if the user has ruled RDMA out.
  virtual Result<std::vector<Port>> ports() = 0;
  virtual bool has_adapter() const = 0;
  virtual Result<std::unique_ptr<RdmaEnd>> open_rdma(int peer, const Path& path) = 0;

  // Nothing more is sent on the peer's connection, and what has arrived is kept.
  virtual std::optional<Trouble> stop(int peer) = 0;
  virtual std::string account_for(int peer, const RefusedAccess& refused) = 0;
  virtual Position position(int peer) = 0;
  // Takes in what is still on its way over the stopped connection. True once that is all, and both
  // streams are ready to go on where the other end expects them.
  virtual Result<bool> catch_up(int peer, const Position& theirs) = 0;

  virtual void use_rdma(int peer, uint32_t epoch, std::unique_ptr<RdmaEnd> end) = 0;
  virtual Result<> use_tcp(int peer, uint32_t epoch, Descriptor socket) = 0;
  // The pair does without a connection, and the owner asks for one when it needs it.
  virtual void rest(int peer) = 0;
  virtual void connect_failed(int peer, const Failure& failure) = 0;

  struct Use {
    uint64_t traffic;  // grows with each byte that is delivered, in either direction
    bool busy;
  };
  virtual Use use_of(int peer) = 0;
  // The MPI operation that a report about this peer should name, if there is one.
  virtual std::string operation_with(int peer) = 0;
};

}  // namespace candor::connmgr
