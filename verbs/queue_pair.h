// A reliably connected queue pair.
#pragma once

#include <array>

#include "verbs/device.h"

namespace candor::verbs {

using Gid = std::array<uint8_t, 16>;

std::string format_gid(const Gid& gid);

constexpr const char* use_libfabric =
    "(user) set CANDOR_LINK=ofi to use the adapter through libfabric";

constexpr unsigned smallest_mtu = 256;
constexpr unsigned largest_mtu = 4096;

struct Route {
  uint8_t port = 0;
  uint16_t pkey_index = 0;
  unsigned mtu = 0;  // in bytes
  uint16_t remote_lid = 0;
  bool global = false;  // packets carry GIDs
  Gid remote_gid{};
  uint8_t gid_index = 0;
  uint8_t service_level = 0;
  uint8_t traffic_class = 0;
  uint8_t timeout = 0;
  uint8_t read_depth = 0;
};

class QueuePair {
 public:
  struct Queues {
    ibv_pd* domain;
    ibv_cq* send_completions;
    ibv_cq* receive_completions;
    ibv_srq* receives;  // or null, for a queue of the pair's own
    uint32_t send_depth;
    uint32_t own_receive_depth;
  };

  static Result<QueuePair> create(const Device& device, const Queues& queues);

  // Takes the pair through INIT and RTR to RTS.
  Result<> connect(const Route& route, uint32_t first_packet, uint32_t remote_number,
                   uint32_t remote_first_packet);

  // Moves it to the error state, in which it neither sends nor receives.
  Result<> halt() { return move_to("ERR", {.qp_state = IBV_QPS_ERR}, 0, "to close it"); }

  ibv_qp& handle() const { return *handle_; }

  Result<> post(ibv_send_wr& chain) {
    ibv_send_wr* refused = nullptr;
    if (const int error = ibv_post_send(handle_.get(), &chain, &refused)) [[unlikely]] {
      return post_failed(error, refused != nullptr ? *refused : chain);
    }
    return {};
  }

  uint32_t number() const { return handle_->qp_num; }
  uint32_t inline_limit() const { return inline_limit_; }

 private:
  Result<> move_to(const char* state, ibv_qp_attr attributes, int mask,
                   const std::string& arguments);
  Failed post_failed(int error, const ibv_send_wr& request) const;

  const Device* device_ = nullptr;
  Owned<ibv_qp, &Library::ibv_destroy_qp> handle_;
  uint32_t inline_limit_ = 0;
};

}  // namespace candor::verbs
