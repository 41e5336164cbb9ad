#include "tests/simulator/library/receives.h"

namespace simulator {

int Receives::post(const ibv_recv_wr& request) {
  const auto parts = static_cast<uint32_t>(request.num_sge);
  if (parts > most_parts_) return EINVAL;
  Receive* receive = posted_.vacancy();
  if (receive == nullptr) return ENOMEM;
  receive->id = request.wr_id;
  receive->buffer.assign({request.sg_list, parts});
  posted_.push();
  return 0;
}

void Receives::consume(Endpoint& owner) {
  posted_.pop();
  if (limit_ == 0 || posted_.size() >= limit_) return;
  limit_ = 0;
  owner.notify({IBV_EVENT_SRQ_LIMIT_REACHED, shared_});
}

SharedReceiveQueue::SharedReceiveQueue(Context& owner, Domain& domain,
                                       const ibv_srq_init_attr& wanted)
    : ibv_srq{&owner, wanted.srq_context, &domain},
      sizes(wanted.attr),
      domain_(&domain),
      locked_(LockedPages::for_queue(wanted.attr.max_wr + 1, 32)) {
  const ibv_device_attr& limits = owner.adapter().limits;
  require(limits.max_srq > 0, EOPNOTSUPP);
  require(sizes.max_wr >= 1 && std::cmp_less_equal(sizes.max_wr, limits.max_srq_wr) &&
          sizes.max_sge <= most_parts);
  receives = share<Receives>(pd, this, sizes.max_wr, sizes.max_sge);
}

SharedReceiveQueue::~SharedReceiveQueue() {
  context_of(context).forget_events(static_cast<ibv_srq*>(this));
}

int post_shared_receives(ibv_srq* queue, ibv_recv_wr* requests, ibv_recv_wr** refused) {
  Receives& receives = *static_cast<SharedReceiveQueue*>(queue)->receives;
  Context& owner = context_of(queue->context);
  const std::lock_guard guard(owner.calls);
  return post_each(owner.endpoint.counters, requests, refused,
                   [&](const auto& request) { return receives.post(request); });
}

}  // namespace simulator

using namespace simulator;

ibv_srq* ibv_create_srq(ibv_pd* pd, ibv_srq_init_attr* srq_init_attr) {
  return create<SharedReceiveQueue>(pd->context, *static_cast<Domain*>(pd), *srq_init_attr);
}

int ibv_modify_srq(ibv_srq* srq, ibv_srq_attr* srq_attr, int srq_attr_mask) {
  return call(srq->context, [&, &queue = *static_cast<SharedReceiveQueue*>(srq)] {
    require(srq_attr_mask == IBV_SRQ_LIMIT && srq_attr->srq_limit <= queue.sizes.max_wr);
    const std::lock_guard guard(context_of(srq->context).endpoint.mutex);
    queue.receives->set_limit(srq_attr->srq_limit);
  });
}

int ibv_query_srq(ibv_srq* srq, ibv_srq_attr* srq_attr) {
  const auto& queue = *static_cast<SharedReceiveQueue*>(srq);
  const std::lock_guard guard(context_of(srq->context).endpoint.mutex);
  *srq_attr = {queue.sizes.max_wr, queue.sizes.max_sge, queue.receives->limit()};
  return 0;
}

int ibv_destroy_srq(ibv_srq* srq) { return destroy_subject<SharedReceiveQueue>(srq); }
