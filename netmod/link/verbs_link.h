// The RDMA link. An adapter's queues and buffers are made when its first connection needs them.
#pragma once

#include "connmgr/hardware.h"
#include "netmod/link/rdma_link.h"
#include "netmod/link/verbs_connection.h"

namespace candor::link {

class VerbsLink final : public RdmaLink {
 public:
  VerbsLink(connmgr::Hardware hardware, Context context)
      : RdmaLink(context), hardware_(std::move(hardware)) {}

  ~VerbsLink() override { disconnect(); }

  // Addresses move, so these are read afresh unless that was done a moment ago.
  const Result<std::vector<connmgr::Port>>& ports() override;
  int most_connections() const override;
  size_t registered_bytes() const override {
    return adapters_.empty() ? 0 : adapters_.front()->registrations().pinned_by_process();
  }

  Result<std::unique_ptr<connmgr::RdmaEnd>> open(Stream& stream,
                                                 const connmgr::Path& path) override;
  Connection& adopt(std::unique_ptr<connmgr::RdmaEnd> end) override;
  void disconnect() final;

  bool poll() override;
  std::optional<connmgr::Trouble> stop(Connection& connection) override;
  void dispose(Connection& stopped) override;
  void check() override;

 private:
  Result<VerbsAdapter*> adapter_named(const std::string& name);

  struct Closing {
    std::unique_ptr<VerbsConnection> connection;
    connmgr::EventLoop::Subscription deadline;
  };

  connmgr::Hardware hardware_;
  Result<std::vector<connmgr::Port>> ports_;
  Clock::time_point ports_expire_;

  std::vector<std::unique_ptr<VerbsAdapter>> adapters_;
  std::vector<connmgr::EventLoop::Subscription> event_watches_;
  std::unordered_map<Connection*, std::unique_ptr<VerbsConnection>> connections_;
  std::list<Closing> closing_;
};

}  // namespace candor::link
