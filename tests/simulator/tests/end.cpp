#include "tests/simulator/tests/end.h"

#include <poll.h>
#include <sched.h>

#include <chrono>
#include <cstring>
#include <thread>

namespace simulator {
namespace {

constexpr int patience_ms = 20'000;

void must(bool succeeded, const std::string& what) {
  if (!succeeded) throw std::runtime_error(what + " failed: " + std::strerror(errno));
}

template <typename Owner>
void own(Owner& owner, typename Owner::pointer object) {
  must(object != nullptr, std::string("creating ") + typeid(object).name());
  owner.reset(object);
}

}  // namespace

void move_to_host(const std::string& host) {
  must(unshare(CLONE_NEWUTS) == 0 && sethostname(host.data(), host.size()) == 0, "renaming");
}

End::End(const Options& options) {
  if (!options.host.empty()) move_to_host(options.host);
  const std::unique_ptr<ibv_device*, decltype(&ibv_free_device_list)> devices(
      ibv_get_device_list(nullptr), ibv_free_device_list);
  must(devices && *devices != nullptr, "finding a device");
  own(context, ibv_open_device(*devices));
  must(ibv_query_port(context.get(), 1, &port) == 0, "ibv_query_port");
  own(domain, ibv_alloc_pd(context.get()));
  own(channel, ibv_create_comp_channel(context.get()));
  own(completions, ibv_create_cq(context.get(), options.completions, this, channel.get(), 0));
  ibv_srq_init_attr shared{.attr = {16, 2}};
  if (options.shared_receives) own(receives, ibv_create_srq(domain.get(), &shared));
  own(region, enrol(bytes.data(), bytes.size()).release());
  if (std::string_view((*devices)->name).starts_with("scif")) sizes.max_inline_data = 0;
  ibv_qp_init_attr wanted{nullptr, completions.get(), completions.get(), receives.get(),
                          sizes,   options.type};
  own(pair, ibv_create_qp(domain.get(), &wanted));
  sizes = wanted.cap;
}

Pair End::make_pair() const {
  ibv_qp_init_attr wanted{nullptr, completions.get(), completions.get(), receives.get(),
                          sizes,   IBV_QPT_RC};
  return Pair(ibv_create_qp(domain.get(), &wanted));
}

Registration End::enrol(void* address, size_t length, int rights) const {
  return Registration(ibv_reg_mr(domain.get(), address, length, rights));
}

ibv_sge End::part(size_t offset, uint32_t length) const {
  return {reinterpret_cast<uintptr_t>(bytes.data()) + offset, length, region->lkey};
}

void End::aim_at(const End& peer) {
  attributes = {.path_mtu = IBV_MTU_1024,
                .qkey = 17,
                .rq_psn = 1234,
                .sq_psn = 1234,
                .dest_qp_num = peer.pair->qp_num,
                .qp_access_flags = remote_rights,
                .ah_attr = {.dlid = peer.port.lid, .port_num = 1},
                .max_rd_atomic = 4,
                .max_dest_rd_atomic = 4,
                .min_rnr_timer = 12,
                .port_num = 1,
                .timeout = 17,
                .retry_cnt = 6,
                .rnr_retry = 7};
  if (port.link_layer != IBV_LINK_LAYER_ETHERNET) return;
  ibv_gid_entry entry{};
  int last = std::min(port.gid_tbl_len, 16) - 1;
  while (last > 0 && ibv_query_gid_ex(context.get(), 1, last, &entry, 0) != 0) --last;
  use_gid(last, peer);
}

void End::use_gid(int index, const End& peer) {
  attributes.ah_attr.is_global = 1;
  attributes.ah_attr.grh = {.sgid_index = static_cast<uint8_t>(index), .hop_limit = 64};
  ibv_query_gid(peer.context.get(), 1, index, &attributes.ah_attr.grh.dgid);
}

int End::move_to(ibv_qp_state state, int mask) {
  attributes.qp_state = state;
  return ibv_modify_qp(pair.get(), &attributes, mask);
}

void End::start() {
  const bool connected = pair->qp_type == IBV_QPT_RC;
  constexpr int datagram_mask = IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY;
  must(move_to(IBV_QPS_INIT, connected ? init_mask : datagram_mask) == 0, "the move to INIT");
  must(move_to(IBV_QPS_RTR, connected ? rtr_mask : IBV_QP_STATE) == 0, "the move to RTR");
  must(move_to(IBV_QPS_RTS, connected ? rts_mask : IBV_QP_STATE | IBV_QP_SQ_PSN) == 0,
       "the move to RTS");
}

ibv_qp_state End::state() const {
  ibv_qp_attr now{};
  ibv_qp_init_attr created{};
  must(ibv_query_qp(pair.get(), &now, IBV_QP_STATE, &created) == 0, "ibv_query_qp");
  return now.qp_state;
}

int End::post(ibv_send_wr request, std::vector<ibv_sge> parts) const {
  request.sg_list = parts.data();
  request.num_sge = static_cast<int>(parts.size());
  ibv_send_wr* refused = nullptr;
  return ibv_post_send(pair.get(), &request, &refused);
}

int End::post_receive(std::vector<ibv_sge> parts, uint64_t id) const {
  ibv_recv_wr request{id, nullptr, parts.data(), static_cast<int>(parts.size())};
  ibv_recv_wr* refused = nullptr;
  return receives ? ibv_post_srq_recv(receives.get(), &request, &refused)
                  : ibv_post_recv(pair.get(), &request, &refused);
}

ibv_wc End::completion() const {
  ibv_wc result{};
  for (int waited_ms = 0; ibv_poll_cq(completions.get(), 1, &result) != 1; ++waited_ms) {
    must(waited_ms < patience_ms, "waiting for a completion");
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return result;
}

ibv_async_event End::event() const {
  ibv_async_event next{};
  must(becomes_readable(context->async_fd) && ibv_get_async_event(context.get(), &next) == 0,
       "waiting for an event");
  ibv_ack_async_event(&next);
  return next;
}

ibv_wc End::run(ibv_send_wr request, ibv_sge part) const {
  must(post(request, {part}) == 0, "ibv_post_send");
  return completion();
}

bool End::is_quiet() const {
  ibv_wc result{};
  return ibv_poll_cq(completions.get(), 1, &result) == 0;
}

Ends::Ends(const Options& first, const Options& second) : a(first), b(second) {
  a.aim_at(b);
  b.aim_at(a);
}

void Ends::start() {
  a.start();
  b.start();
}

ibv_wc_status Ends::write(uint32_t length) const {
  return a.run(accessing(IBV_WR_RDMA_WRITE, b.part(0, length)), a.part(0, length)).status;
}

ibv_wc_status write_between(const std::string& from, const std::string& to, Route route) {
  Ends ends({from}, {to});
  if (route.gid >= 0) {
    ends.a.use_gid(route.gid, ends.b);
    ends.b.use_gid(route.gid, ends.a);
  }
  ends.a.attributes.pkey_index = route.pkey_index;
  ends.a.attributes.timeout = 8;
  ends.start();
  return ends.write(route.length);
}

int move_to_rtr(End& end) {
  EXPECT_EQ(end.move_to(IBV_QPS_INIT, init_mask), 0);
  return end.move_to(IBV_QPS_RTR, rtr_mask);
}

ibv_send_wr sending(uint64_t id, unsigned flags) {
  return {.wr_id = id, .opcode = IBV_WR_SEND, .send_flags = flags};
}

ibv_send_wr accessing(ibv_wr_opcode opcode, ibv_sge remote) {
  return {.opcode = opcode, .send_flags = IBV_SEND_SIGNALED, .wr = {{remote.addr, remote.lkey}}};
}

ibv_sge whole(const Registration& region) {
  return {reinterpret_cast<uintptr_t>(region->addr), static_cast<uint32_t>(region->length),
          region->lkey};
}

bool becomes_readable(int descriptor) {
  pollfd wanted{descriptor, POLLIN};
  return poll(&wanted, 1, patience_ms) == 1;
}

}  // namespace simulator
