#include "tests/simulator/library/queue_pair.h"

#include "tests/simulator/library/faults.h"
#include "tests/simulator/library/transitions.h"

namespace simulator {
namespace {

std::atomic<uint64_t> pairs_in_process = 0;

CompletionQueue* queue_of(ibv_cq* handle) { return static_cast<CompletionQueue*>(handle); }

ibv_qp checked(Context& owner, Domain& domain, const ibv_qp_init_attr& wanted) {
  const Adapter& adapter = owner.adapter();
  const ibv_qp_cap& sizes = wanted.cap;
  const auto fits = [&](uint32_t depth, uint32_t parts) {
    return std::cmp_less_equal(depth, adapter.limits.max_qp_wr) && parts <= most_parts;
  };
  require((wanted.qp_type == IBV_QPT_RC && adapter.has_rc) || wanted.qp_type == IBV_QPT_UD,
          EOPNOTSUPP);
  for (const ibv_cq* queue : {wanted.send_cq, wanted.recv_cq}) {
    require(queue != nullptr && queue->context == &owner);
  }
  require(fits(sizes.max_send_wr, sizes.max_send_sge) &&
          sizes.max_inline_data <= adapter.max_inline_data);
  require(wanted.srq != nullptr ? wanted.srq->context == &owner
                                : fits(sizes.max_recv_wr, sizes.max_recv_sge));
  refuse_on_fault(FaultKind::create_qp, {adapter});
  return {.context = &owner,
          .qp_context = wanted.qp_context,
          .pd = &domain,
          .send_cq = wanted.send_cq,
          .recv_cq = wanted.recv_cq,
          .srq = wanted.srq,
          .qp_type = wanted.qp_type};
}

// On mlx5: two segments and a length, and then the inline bytes, in blocks of 64.
size_t request_bytes(const ibv_qp_cap& sizes) {
  return (36 + sizes.max_inline_data + 63) / 64 * 64;
}

template <typename Request>
int post_to(ibv_qp* pair, Request* requests, Request** refused) {
  Context& owner = context_of(pair->context);
  const std::lock_guard guard(owner.calls);
  if constexpr (std::is_same_v<Request, ibv_send_wr>) ++owner.endpoint.counters.post_calls;
  return post_each(owner.endpoint.counters, requests, refused, [&](const Request& request) {
    return static_cast<QueuePair*>(pair)->post(request);
  });
}

}  // namespace

QueuePair::QueuePair(Context& owner, Domain& domain, const ibv_qp_init_attr& wanted)
    : ibv_qp(checked(owner, domain, wanted)),
      created_(wanted),
      uses_{Use(&domain), Use(queue_of(send_cq)), Use(queue_of(recv_cq)),
            Use(static_cast<SharedReceiveQueue*>(srq))},
      holding_(owner, Resource::queue_pairs),
      locked_(LockedPages::for_queue(wanted.cap.max_send_wr, request_bytes(wanted.cap))),
      own_receives_(srq != nullptr ? nullptr
                                   : share<Receives>(pd, nullptr, wanted.cap.max_recv_wr,
                                                     wanted.cap.max_recv_sge)),
      shared_(share<PairState>(owner.endpoint, this, pd, qp_type, receives(),
                               queue_of(recv_cq)->state())),
      sends_(owner, *shared_, queue_of(send_cq)->state(), created_) {
  const std::lock_guard guard(owner.endpoint.mutex);
  qp_num = shared_->number = fabric().queue_pairs.add(owner.endpoint, *shared_);
  Counters& counters = owner.endpoint.counters;
  ++counters.queue_pairs_created;
  counters.most_queue_pairs = std::max(counters.most_queue_pairs, ++pairs_in_process);
}

QueuePair::~QueuePair() {
  const std::lock_guard guard(shared_->owner.mutex);
  --pairs_in_process;
  fabric().queue_pairs.remove(qp_num);
  // A message can take a shared receive up to the last moment, and its completion is withdrawn.
  const bool is_open = shared_->state == IBV_QPS_RTR || shared_->state == IBV_QPS_RTS;
  if (srq != nullptr && is_open && receives().next() != nullptr) receives().consume(shared_->owner);
  discard_work();
  context_of(context).forget_events(shared_->handle);
}

Receives& QueuePair::receives() {
  return srq != nullptr ? *static_cast<SharedReceiveQueue*>(srq)->receives : *own_receives_;
}

void QueuePair::discard_work() {
  sends_.reset();
  while (own_receives_ && own_receives_->next() != nullptr) own_receives_->consume(shared_->owner);
  queue_of(send_cq)->withdraw(qp_num);
  queue_of(recv_cq)->withdraw(qp_num);
}

void QueuePair::modify(const ibv_qp_attr& changes, int mask) {
  std::unique_lock guard(shared_->owner.mutex);
  const ibv_qp_attr after = after_transition(*shared_, changes, mask);
  shared_->attributes = after;
  if ((mask & IBV_QP_RQ_PSN) != 0) shared_->expected_packet = after.rq_psn & packet_number_mask;
  if ((mask & IBV_QP_SQ_PSN) != 0) sends_.start_at(after.sq_psn);
  if (after.qp_state == IBV_QPS_ERR) shared_->enter_error();
  if (after.qp_state == IBV_QPS_RESET) discard_work();
  shared_->state = state = after.qp_state;
  guard.unlock();
  if (state == IBV_QPS_ERR) context_of(context).retry_stalled();
}

void QueuePair::query(ibv_qp_attr& attributes, ibv_qp_init_attr& created) {
  attributes = shared_->attributes;
  attributes.qp_state = attributes.cur_qp_state = state = shared_->state;
  attributes.cap = created_.cap;
  created = created_;
}

int QueuePair::post(const ibv_recv_wr& request) {
  if (srq != nullptr || shared_->state == IBV_QPS_RESET) return EINVAL;
  if (const int error = own_receives_->post(request)) return error;
  // A peer that fails the pair right now either sees this receive, or is seen here.
  std::atomic_thread_fence(std::memory_order_seq_cst);
  if (shared_->state == IBV_QPS_ERR) {
    const std::lock_guard guard(shared_->owner.mutex);
    shared_->flush_receives();
  }
  return 0;
}

int post_sends(ibv_qp* pair, ibv_send_wr* requests, ibv_send_wr** refused) {
  return post_to(pair, requests, refused);
}

int post_receives(ibv_qp* pair, ibv_recv_wr* requests, ibv_recv_wr** refused) {
  return post_to(pair, requests, refused);
}

}  // namespace simulator

using namespace simulator;

ibv_qp* ibv_create_qp(ibv_pd* pd, ibv_qp_init_attr* qp_init_attr) {
  return create<QueuePair>(pd->context, *static_cast<Domain*>(pd), *qp_init_attr);
}

int ibv_modify_qp(ibv_qp* qp, ibv_qp_attr* attr, int attr_mask) {
  return call(qp->context, [&] { static_cast<QueuePair*>(qp)->modify(*attr, attr_mask); });
}

int ibv_query_qp(ibv_qp* qp, ibv_qp_attr* attr, int /*attr_mask*/, ibv_qp_init_attr* init_attr) {
  return call(qp->context, [&] { static_cast<QueuePair*>(qp)->query(*attr, *init_attr); });
}

int ibv_destroy_qp(ibv_qp* qp) { return destroy_subject<QueuePair>(qp); }
