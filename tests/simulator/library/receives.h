// Receive queues. They are in shared memory, where senders take from them.
#pragma once

#include "tests/simulator/library/context.h"
#include "tests/simulator/library/memory.h"
#include "tests/simulator/library/pages.h"

namespace simulator {

struct alignas(64) Receive {
  uint64_t id;
  StoredParts buffer;
};

class Receives {
 public:
  Receives(const ibv_pd* domain, ibv_srq* shared, uint32_t depth, uint32_t parts)
      : domain_(domain), shared_(shared), most_parts_(parts), posted_(depth) {}

  // Needs the context's `calls`.
  int post(const ibv_recv_wr& request);

  // These need the owner's mutex.
  const Receive* next() { return posted_.front(); }
  void consume(Endpoint& owner);
  void set_limit(uint32_t limit) { limit_ = limit; }

  const ibv_pd* domain() const { return domain_; }
  bool is_shared() const { return shared_ != nullptr; }
  uint32_t limit() const { return limit_; }

 private:
  const ibv_pd* domain_;
  ibv_srq* shared_;
  uint32_t most_parts_;
  uint32_t limit_ = 0;
  Ring<Receive> posted_;
};

class SharedReceiveQueue : public ibv_srq, public Used {
 public:
  SharedReceiveQueue(Context& owner, Domain& domain, const ibv_srq_init_attr& wanted);
  ~SharedReceiveQueue();

  const ibv_srq_attr sizes;
  Shared<Receives> receives;

 private:
  Use domain_;
  LockedPages locked_;
};

int post_shared_receives(ibv_srq* queue, ibv_recv_wr* requests, ibv_recv_wr** refused);

}  // namespace simulator
