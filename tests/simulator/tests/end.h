// One end of a connection, with everything that it needs, on plain libibverbs.
#pragma once

#include <gtest/gtest.h>
#include <infiniband/verbs.h>

#include <memory>
#include <vector>

namespace simulator {

template <auto release>
struct Release {
  void operator()(auto* object) const { EXPECT_EQ(release(object), 0); }
};
using Registration = std::unique_ptr<ibv_mr, Release<ibv_dereg_mr>>;
using Pair = std::unique_ptr<ibv_qp, Release<ibv_destroy_qp>>;

constexpr int remote_rights =
    IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC;
constexpr int all_rights = IBV_ACCESS_LOCAL_WRITE | remote_rights;
constexpr int init_mask = IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS;
constexpr int rtr_mask = IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
                         IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
constexpr int rts_mask = IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
                         IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC;

// Gives this thread the name of a simulated host, and so that host's devices.
void move_to_host(const std::string& host);

struct Options {
  std::string host;  // empty for this one
  ibv_qp_type type = IBV_QPT_RC;
  bool shared_receives = false;
  int completions = 256;
};

struct End {
  explicit End(const Options& options = {});

  // Another like `pair`, or null with errno set.
  Pair make_pair() const;
  Registration enrol(void* address, size_t length, int rights = all_rights) const;
  ibv_sge part(size_t offset, uint32_t length) const;

  // Aims `attributes` at the peer's last GID on Ethernet, and otherwise at its LID.
  void aim_at(const End& peer);
  void use_gid(int index, const End& peer);
  int move_to(ibv_qp_state state, int mask);
  void start();
  ibv_qp_state state() const;

  int post(ibv_send_wr request, std::vector<ibv_sge> parts) const;
  int post_receive(std::vector<ibv_sge> parts, uint64_t id = 0) const;
  // These wait, and throw if nothing comes.
  ibv_wc completion() const;
  ibv_async_event event() const;
  ibv_wc run(ibv_send_wr request, ibv_sge part) const;
  bool is_quiet() const;

  std::vector<char> bytes = std::vector<char>(256 << 10);
  std::unique_ptr<ibv_context, Release<ibv_close_device>> context;
  std::unique_ptr<ibv_pd, Release<ibv_dealloc_pd>> domain;
  std::unique_ptr<ibv_comp_channel, Release<ibv_destroy_comp_channel>> channel;
  std::unique_ptr<ibv_cq, Release<ibv_destroy_cq>> completions;
  std::unique_ptr<ibv_srq, Release<ibv_destroy_srq>> receives;
  Registration region;
  Pair pair;
  ibv_port_attr port{};
  ibv_qp_cap sizes{16, 16, 2, 2, 64};
  ibv_qp_attr attributes{};
};

// Two ends that are aimed at each other, so that a test can change something before start().
struct Ends {
  explicit Ends(const Options& first = {}, const Options& second = {});
  void start();
  // The status of a write from `a` to `b`.
  ibv_wc_status write(uint32_t length = 8) const;

  End a;
  End b;
};

constexpr ibv_wc_status arrived = IBV_WC_SUCCESS;
constexpr ibv_wc_status lost = IBV_WC_RETRY_EXC_ERR;

struct Route {
  int gid = -1;  // the default for the link layer
  uint16_t pkey_index = 0;
  uint32_t length = 8;
};

ibv_wc_status write_between(const std::string& from, const std::string& to, Route route = {});
int move_to_rtr(End& end);

ibv_send_wr sending(uint64_t id = 0, unsigned flags = IBV_SEND_SIGNALED);
ibv_send_wr accessing(ibv_wr_opcode opcode, ibv_sge remote);
ibv_sge whole(const Registration& region);
bool becomes_readable(int descriptor);

}  // namespace simulator
