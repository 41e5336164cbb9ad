// What a link is. It carries one ordered stream of bytes each way, and knows nothing of MPI.
#pragma once

#include <optional>

#include "connmgr/trouble.h"
#include "netmod/link/frame_pool.h"
#include "netmod/link/outbox.h"

namespace candor::link {

// Only Link::poll() may hand bytes to the engine at once.
enum class Delivery { now, later };

// The engine's end of a pair of streams. It outlives the connections that carry it.
class Stream {
 public:
  struct Landing {
    std::span<std::byte> space;
    // Reading more than this beyond `space` would probably mean copying a large payload.
    size_t look_ahead = SIZE_MAX;
  };

  explicit Stream(Spares& spares) : outbox(spares) {}
  Stream(const Stream&) = delete;
  virtual ~Stream() = default;

  // These are called only from Link::poll().
  virtual void consume(Bytes bytes) = 0;
  // Where the next bytes belong, for a link that can put them there without consume().
  virtual Landing landing() const = 0;
  virtual void landed(size_t size) = 0;
  virtual void landing_vanished() = 0;
  // Transfers finish in the order in which they were started.
  virtual void transfer_finished(uint64_t token) = 0;

  // These may be called on either thread.
  // Like consume(), for bytes that must wait for the application's thread. They come first.
  virtual void keep(Bytes bytes) = 0;
  virtual void needs_flush() = 0;
  virtual void loan_returned(void* owner) = 0;
  virtual void loan_vanished(void* owner) = 0;
  // The connection does nothing more, and waits for Link::stop().
  virtual void broke(const Failure& failure) = 0;

  // Copies what fits of the outbox from sent() on, without marking it sent. `ends_loan` is set if a
  // loan's last byte was among it.
  size_t copy_unsent(std::span<std::byte> space, bool& ends_loan);
  void take(Bytes bytes, Delivery delivery) {
    delivery == Delivery::now ? consume(bytes) : keep(bytes);
  }
  void release(uint64_t position) {
    outbox.release(position, [this](void* owner) { loan_returned(owner); });
  }

  Outbox outbox;
  uint64_t received = 0;
};

constexpr size_t longest_eager = size_t{1} << 20;  // on any link

struct Thresholds {
  size_t copy;    // payloads up to this size are copied, and their sends finish at once
  size_t eager;   // up to this size they go without waiting for a matching receive
  size_t bypass;  // from this size, a message that goes alone is sent before it is copied
  bool copies_anyway = false;  // for replay, so in a burst nothing is gained by sending first
  size_t batch;                // packed messages leave when they reach this size
  unsigned unpacked = 1;       // how many of a burst go singly, if posts turn out to be cheap
};

struct Transfer {
  std::span<std::byte> local;
  uint64_t local_key;
  uint64_t remote_address;
  uint64_t remote_key;
  uint64_t token;
  bool is_write = false;
};

// For an adapter whose messages have a limit.
template <typename Visit>
void for_each_part(Transfer rest, size_t longest, Visit visit) {
  for (; rest.local.size() > longest; rest.remote_address += longest) {
    Transfer part = rest;
    part.local = rest.local.first(longest);
    rest.local = rest.local.subspan(longest);
    visit(part, false);
  }
  visit(rest, true);
}

// Of a connection on an RDMA link. It leaves the stream alone until it is trusted.
enum class Stage : uint8_t { proving, trusted, stopped };

// The part of a connection that moves bulk data without copying.
class Rdma {
 public:
  virtual regcache::Cache& registrations() = 0;
  // Starts at the next flush.
  virtual void start(const Transfer& transfer) = 0;
  // A write of up to this size needs no local key.
  virtual size_t longest_unregistered_write() const = 0;
  // For bytes that are not worth registering, or cannot be.
  virtual FramePool& staging() = 0;

 protected:
  ~Rdma() = default;
};

class Connection {
 public:
  virtual ~Connection() = default;

  virtual Thresholds thresholds() const = 0;
  virtual Rdma* rdma() { return nullptr; }

  // Sends what it can without waiting. True if that was everything, or if it has broken.
  virtual bool flush() = 0;
  // Whether all that was flushed would arrive even if this process ended now.
  virtual bool settled() = 0;
  // Makes it break, in time, if the peer's host no longer answers.
  virtual void challenge() = 0;
  // Once it is stopped: keeps what has arrived since. False if no more can come.
  virtual bool take_rest() { return false; }
};

class Link {
 public:
  virtual ~Link() = default;
  // Passes what has arrived to the streams, and says whether there was anything.
  virtual bool poll() = 0;

  // Neither of these is called from inside poll() or flush().
  // Nothing more is sent, unfinished transfers are dropped, and what has arrived is kept.
  virtual std::optional<connmgr::Trouble> stop(Connection& connection) = 0;
  virtual void dispose(Connection& stopped) = 0;
  // Whether another connection can safely take over from a stopped one.
  virtual bool can_resume() const { return true; }
};

}  // namespace candor::link
