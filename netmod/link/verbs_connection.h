// One reliably connected queue pair. It cuts the stream into frames, which stay in the outbox until
// the peer acknowledges them, and it carries RDMA reads and writes.
//
// verbs_connection.cpp has its life from proof to close, and verbs_traffic.cpp the path of a
// message.
#pragma once

#include <list>

#include "connmgr/connection_owner.h"
#include "netmod/link/link.h"
#include "netmod/link/verbs_adapter.h"

namespace candor::link {

class VerbsConnection final : public Connection, public connmgr::RdmaEnd, private Rdma {
 public:
  static constexpr Thresholds limits{.copy = size_t{32} << 10,
                                     .eager = size_t{32} << 10,
                                     .bypass = size_t{8} << 10,
                                     .copies_anyway = true,
                                     .batch = frame_size - 1024,
                                     .unpacked = 16};

  VerbsConnection(VerbsAdapter& adapter, Stream& stream, verbs::QueuePair pair,
                  const verbs::Route& route, uint32_t longest_message);
  ~VerbsConnection() override;

  connmgr::Endpoint endpoint() const override;
  Result<> connect(const connmgr::Endpoint& remote) override;
  void start_proof() override;
  Result<bool> proof_passed() override;
  unsigned largest_packet_proved() const override { return largest_proved_; }

  // Until this is called the stream is left alone, since another connection may be carrying it.
  void trust();
  std::optional<connmgr::Trouble> stop();
  // For the end of the job: the stream is never touched again.
  void abandon() { stage_ = Stage::stopped; }
  // Whether the adapter has given back every shared buffer that this pair had taken.
  bool is_drained() const { return drained_; }

  Thresholds thresholds() const override { return limits; }
  Rdma* rdma() override { return this; }
  bool flush() override;
  bool settled() override;
  void challenge() override { acknowledge(); }

  VerbsAdapter& adapter() { return adapter_; }
  Stream& stream() { return stream_; }
  void on_frame(const ibv_wc& completion, FrameBuffer& buffer, Delivery delivery);
  // Lets a peer that is getting nothing back from us free its outbox.
  void acknowledge_if_owed();
  void on_sent(const ibv_wc& completion);
  void on_event(const verbs::DeviceEvent& event);
  void break_off(connmgr::Trouble trouble);

 private:
  struct Chain;
  struct Posted {
    FrameBuffer* buffer = nullptr;
    bool transfer = false;
    bool signalled = false;
  };
  struct Part : Transfer {
    bool is_last_part = true;
  };

  regcache::Cache& registrations() override { return adapter_.registrations(); }
  void start(const Transfer& transfer) override;
  size_t longest_unregistered_write() const override { return pair_->inline_limit(); }
  FramePool& staging() override { return adapter_.send_pool(); }

  bool has_work() const { return stream_.outbox.unsent() != 0 || !waiting_.empty() || must_speak_; }
  bool has_room() const { return posted_ - retired_ < send_depth_ && adapter_.can_post(); }
  bool post_chain();
  void add_transfer(Chain& chain);
  bool add_frame(Chain& chain);
  size_t fill(std::span<std::byte> frame);
  void add(Chain& chain, ibv_sge part, ibv_send_wr request, Posted posted);
  void retire_one();
  void take_frame(Bytes frame, Delivery delivery);
  void on_failed_completion(const ibv_wc& completion, const Posted* request);
  void acknowledge();
  void destroy_pair();

  VerbsAdapter& adapter_;
  Stream& stream_;
  std::optional<verbs::QueuePair> pair_;
  verbs::Route route_;
  uint32_t longest_message_;
  uint32_t send_depth_;
  uint32_t first_packet_;
  connmgr::Endpoint remote_;
  Stage stage_ = Stage::proving;
  bool drained_;
  unsigned largest_proved_ = 0;
  std::unique_ptr<connmgr::Trouble> trouble_;
  std::vector<FrameBuffer*> own_receives_;  // where there is no shared queue
  std::vector<std::vector<std::byte>>
      early_frames_;  // from a peer that finished its handshake first

  std::array<Posted, deepest_send_queue> ring_;
  uint64_t posted_ = 0;
  uint64_t retired_ = 0;
  unsigned unsignalled_ = 0;
  unsigned buffers_held_ = 0;
  std::list<Part> waiting_;
  std::list<Part> running_;
  unsigned reads_running_ = 0;
  uint64_t acknowledged_ = 0;  // what the peer has been told that we have
  bool must_speak_ = false;    // a frame is due even if it is empty
  bool settling_ = false;
};

}  // namespace candor::link
