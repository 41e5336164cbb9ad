// One peer on the ofi link. The provider keeps what needs resending, so this keeps nothing.
#pragma once

#include <map>

#include "netmod/link/ofi_library.h"
#include "netmod/link/rdma_link.h"

namespace candor::link {

class OfiLink;

constexpr size_t longest_ofi_name = 256;

struct OfiFrameHeader {
  uint64_t connection;  // its number at the receiver
  uint64_t position;    // frames can complete in any order
};

// The provider owns the base until the request completes, which may be after its connection ends.
struct OfiRequest : fi_context2 {
  static constexpr uint64_t any_connection = 0;

  std::list<OfiRequest>::iterator position;
  uint64_t connection = any_connection;
  FramePool::Borrowed frame;
  bool* done = nullptr;  // of a transfer
};

inline void* as_descriptor(uint64_t local_key) { return reinterpret_cast<void*>(local_key); }

class OfiConnection final : public Connection, public connmgr::RdmaEnd, private Rdma {
 public:
  OfiConnection(OfiLink& link, Stream& stream, uint32_t number, size_t longest_message);
  ~OfiConnection() override;

  connmgr::Endpoint endpoint() const override;
  Result<> connect(const connmgr::Endpoint& remote) override;
  void start_proof() override;
  Result<bool> proof_passed() override;
  unsigned largest_packet_proved() const override { return 0; }

  uint32_t number() const { return number_; }
  void trust();
  std::optional<connmgr::Trouble> stop();

  Thresholds thresholds() const override;
  Rdma* rdma() override { return this; }
  bool flush() override;
  bool settled() override { return flush() && !failure_ && frames_running_ == 0; }
  void challenge() override;

  void on_frame(uint64_t position, Bytes bytes, Delivery delivery);
  void on_done(const OfiRequest& request);
  void deliver_transfer(uint64_t token);
  void break_off(const Failure& failure);

 private:
  struct Part : Transfer {
    bool is_last_part = true;
    bool done = false;
  };

  regcache::Cache& registrations() override;
  void start(const Transfer& transfer) override;
  size_t longest_unregistered_write() const override { return 0; }
  FramePool& staging() override;

  void serve_proof();
  bool post_transfer();
  bool post_frame();
  bool accepted(OfiRequest& request, ssize_t status, const char* call);
  void take_early_frames(Delivery delivery);

  OfiLink& link_;
  Stream& stream_;
  uint32_t number_;
  size_t longest_message_;
  connmgr::Endpoint remote_;
  fi_addr_t address_ = FI_ADDR_UNSPEC;
  Stage stage_ = Stage::proving;
  std::unique_ptr<Failure> failure_;
  std::list<Part> waiting_;
  std::list<Part> running_;
  std::map<uint64_t, std::vector<std::byte>> early_frames_;  // by position
  unsigned frames_running_ = 0;
  bool must_speak_ = false;
  connmgr::EventLoop::Subscription timer_;
};

}  // namespace candor::link
