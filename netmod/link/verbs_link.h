// The RDMA link. An adapter's queues and buffers are made when its first connection needs them.
#pragma once

#include "connmgr/event_loop.h"
#include "connmgr/hardware.h"
#include "netmod/link/verbs_connection.h"

namespace candor::link {

class VerbsLink final : public Link {
 public:
  struct Surroundings {
    const Settings& settings;
    int ranks_on_host;
    connmgr::EventLoop& loop;
    Warnings& warnings;
    const Log& log;
  };

  VerbsLink(connmgr::Hardware hardware, Surroundings surroundings)
      : hardware_(std::move(hardware)), surroundings_(surroundings) {}

  ~VerbsLink() override { disconnect(); }

  // Addresses move, so these are read afresh unless that was done a moment ago.
  const Result<std::vector<connmgr::Port>>& ports();
  // This rank's share of the adapters' queue pairs.
  int most_connections() const;
  size_t registered_bytes() const {
    return adapters_.empty() ? 0 : adapters_.front()->registrations().pinned_by_process();
  }

  Result<std::unique_ptr<connmgr::RdmaEnd>> open(Stream& stream, const connmgr::Path& path);
  // Takes back what open() made, once it is proved.
  Connection& adopt(std::unique_ptr<connmgr::RdmaEnd> end);

  void disconnect();

  bool poll() override;
  std::optional<connmgr::Trouble> stop(Connection& connection) override;
  void dispose(Connection& stopped) override;
  // Notices failed requests while the application is not polling.
  void check();

 private:
  Result<VerbsAdapter*> adapter_named(const std::string& name);
  void start_memory_watch();

  struct Closing {
    std::unique_ptr<VerbsConnection> connection;
    connmgr::EventLoop::Subscription deadline;
  };

  connmgr::Hardware hardware_;
  Result<std::vector<connmgr::Port>> ports_;
  connmgr::Clock::time_point ports_expire_;
  Surroundings surroundings_;
  std::optional<std::unique_ptr<regcache::MemoryWatch>> watch_;  // null if it could not start
  std::vector<std::unique_ptr<VerbsAdapter>> adapters_;
  std::vector<connmgr::EventLoop::Subscription> event_watches_;
  std::unordered_map<Connection*, std::unique_ptr<VerbsConnection>> connections_;
  std::list<Closing> closing_;
};

}  // namespace candor::link
