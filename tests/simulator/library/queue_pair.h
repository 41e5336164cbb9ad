// Queue pairs, reliably connected or for datagrams.
#pragma once

#include "tests/simulator/library/pages.h"
#include "tests/simulator/library/send_queue.h"

namespace simulator {

class QueuePair : public ibv_qp {
 public:
  QueuePair(Context& owner, Domain& domain, const ibv_qp_init_attr& wanted);
  ~QueuePair();

  void modify(const ibv_qp_attr& changes, int mask);
  void query(ibv_qp_attr& attributes, ibv_qp_init_attr& created);
  int post(const ibv_send_wr& request) { return sends_.post(request); }
  int post(const ibv_recv_wr& request);

 private:
  Receives& receives();
  void discard_work();

  ibv_qp_init_attr created_;
  std::array<Use, 4> uses_;
  Holding holding_;
  LockedPages locked_;
  Shared<Receives> own_receives_;
  Shared<PairState> shared_;
  SendQueue sends_;
};

int post_sends(ibv_qp* pair, ibv_send_wr* requests, ibv_send_wr** refused);
int post_receives(ibv_qp* pair, ibv_recv_wr* requests, ibv_recv_wr** refused);

}  // namespace simulator
