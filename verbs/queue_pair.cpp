#include "verbs/queue_pair.h"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <bit>
#include <cstring>

namespace candor::verbs {
namespace {

constexpr uint8_t receiver_not_ready_delay = 12;  // 0.64 ms
constexpr uint8_t retry_for_ever = 7;             // of receiver-not-ready only
// One short of the maximum, which Soft-RoCE takes to mean for ever.
constexpr uint8_t most_retries = 6;

ibv_mtu encode_mtu(unsigned bytes) { return static_cast<ibv_mtu>(std::countr_zero(bytes / 128)); }

ibv_ah_attr address_of(const Route& route) {
  ibv_ah_attr address{.dlid = route.remote_lid,
                      .sl = route.service_level,
                      .is_global = route.global,
                      .port_num = route.port};
  if (route.global) {
    address.grh = {
        .sgid_index = route.gid_index, .hop_limit = 255, .traffic_class = route.traffic_class};
    std::memcpy(address.grh.dgid.raw, route.remote_gid.data(), route.remote_gid.size());
  }
  return address;
}

std::string describe_address(const Route& route) {
  std::string local = fmt::format("dlid={}, sl={}", route.remote_lid, route.service_level);
  if (!route.global) return local;
  return fmt::format("{}, dgid={}, sgid_index={}, traffic_class={}", local,
                     format_gid(route.remote_gid), route.gid_index, route.traffic_class);
}

}  // namespace

std::string format_gid(const Gid& gid) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  return inet_ntop(AF_INET6, gid.data(), text.data(), text.size());
}

Result<QueuePair> QueuePair::create(const Device& device, const Queues& queues) {
  QueuePair pair;
  pair.device_ = &device;
  // Verbs has no query for the inline limit, so ask for less until the device agrees. Past 208
  // bytes, mlx4 pins slots of twice the size.
  for (const uint32_t inline_limit : {208, 60, 0}) {
    ibv_qp_init_attr attributes{.send_cq = queues.send_completions,
                                .recv_cq = queues.receive_completions,
                                .srq = queues.receives,
                                .cap = {.max_send_wr = queues.send_depth,
                                        .max_recv_wr = queues.own_receive_depth,
                                        .max_send_sge = 1,
                                        .max_recv_sge = queues.receives == nullptr ? 1U : 0U,
                                        .max_inline_data = inline_limit},
                                .qp_type = IBV_QPT_RC};
    pair.handle_.reset(library().ibv_create_qp(queues.domain, &attributes));
    if (pair.handle_) {
      pair.inline_limit_ = inline_limit;
      return pair;
    }
  }
  const int error = errno;
  Failed refusal =
      device.failed(error == EOPNOTSUPP ? Code::path_failed : Code::out_of_resources, error,
                    fmt::format("ibv_create_qp(RC, max_send_wr={})", queues.send_depth));
  if (error == EOPNOTSUPP) refusal.value().fix = use_libfabric;
  return refusal;
}

Result<> QueuePair::connect(const Route& route, uint32_t first_packet, uint32_t remote_number,
                            uint32_t remote_first_packet) {
  CANDOR_TRY(move_to("INIT",
                     {.qp_state = IBV_QPS_INIT,
                      .qp_access_flags = IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE,
                      .pkey_index = route.pkey_index,
                      .port_num = route.port},
                     IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS,
                     fmt::format("port={}, pkey_index={}", route.port, route.pkey_index)));
  CANDOR_TRY(
      move_to("RTR",
              {.qp_state = IBV_QPS_RTR,
               .path_mtu = encode_mtu(route.mtu),
               .rq_psn = remote_first_packet,
               .dest_qp_num = remote_number,
               .ah_attr = address_of(route),
               .max_dest_rd_atomic = route.read_depth,
               .min_rnr_timer = receiver_not_ready_delay},
              IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                  IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER,
              fmt::format("dest_qp_num={:#x}, mtu={}, {}, max_dest_rd_atomic={}", remote_number,
                          route.mtu, describe_address(route), route.read_depth)));
  return move_to("RTS",
                 {.qp_state = IBV_QPS_RTS,
                  .sq_psn = first_packet,
                  .max_rd_atomic = route.read_depth,
                  .timeout = route.timeout,
                  .retry_cnt = most_retries,
                  .rnr_retry = retry_for_ever},
                 IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
                     IBV_QP_RNR_RETRY,
                 fmt::format("timeout={}, max_rd_atomic={}", route.timeout, route.read_depth));
}

Result<> QueuePair::move_to(const char* state, ibv_qp_attr attributes, int mask,
                            const std::string& arguments) {
  if (const int error = library().ibv_modify_qp(handle_.get(), &attributes, mask | IBV_QP_STATE)) {
    return device_->failed(
        Code::path_failed, error,
        fmt::format("ibv_modify_qp({:#x} to {}, {})", number(), state, arguments));
  }
  return {};
}

Failed QueuePair::post_failed(int error, const ibv_send_wr& request) const {
  return device_->failed(
      Code::link_lost, error,
      fmt::format("ibv_post_send({:#x}, opcode={}, length={}, flags={:#x})", number(),
                  static_cast<int>(request.opcode), request.sg_list->length, request.send_flags));
}

}  // namespace candor::verbs
