// Owns the links, and plugs the connections that the control plane makes into the engine.
#pragma once

#include "connmgr/connector.h"
#include "netmod/engine/engine.h"
#include "netmod/link/rdma_link.h"
#include "netmod/link/tcp_link.h"
#include "netmod/rank.h"

namespace candor {

class Switchboard final : private connmgr::ConnectionOwner {
 public:
  Switchboard(Rank& rank, engine::Engine& engine, engine::EngineOwner& owner);

  // At the end, while the engine is still there.
  void disconnect();

  connmgr::Connector& connector() { return *connector_; }
  // Fetches the peer's card if need be, which only the application's thread may cause.
  Result<connmgr::Pair*> pair_with_card(int peer);

  std::optional<int> number_of(const connmgr::Identity& identity) override;
  connmgr::Identity identity_of(int peer) const;
  // Other jobs outlive this one, so its connections to them are closed in order. True once they
  // are.
  bool part_from_other_jobs();

  void call(int peer);
  void replace_connection(int peer);
  void give_up(int peer, const Failure& failure);
  // For a peer whose host does not answer calls.
  void challenge(int peer);
  // Notices broken connections while the application is not polling.
  void check_links();

  std::string operation_with(int peer) override;
  size_t registered_bytes() const { return rdma_ ? rdma_->registered_bytes() : 0; }
  // The link, device and addresses that this rank prefers, and why.
  std::string describe_choice();

 private:
  struct Plug {
    link::Link* link = nullptr;
    link::Connection* connection = nullptr;
    connmgr::EventLoop::Subscription replacement;
  };

  void warn(const Failure& failure, const std::string& now) override { owner_.warn(failure, now); }
  Result<std::vector<connmgr::Port>> ports() override { return rdma_ ? rdma_->ports() : no_ports_; }
  bool has_adapter() const override { return rdma_ != nullptr; }
  Result<std::unique_ptr<connmgr::RdmaEnd>> open_rdma(int peer, const connmgr::Path& path) override;
  std::optional<connmgr::Trouble> stop(int peer) override;
  std::string account_for(int peer, const connmgr::RefusedAccess& refused) override;
  connmgr::Position position(int peer) override;
  Result<bool> catch_up(int peer, const connmgr::Position& theirs) override;
  void use_rdma(int peer, uint32_t epoch, std::unique_ptr<connmgr::RdmaEnd> end) override;
  Result<> use_tcp(int peer, uint32_t epoch, Descriptor socket) override;
  void rest(int peer) override { engine_.rest(engine_.peer(peer)); }
  void connect_failed(int peer, const Failure& failure) override { owner_.lose(peer, failure); }
  Use use_of(int peer) override;

  void plug_in(int peer, uint32_t epoch, link::Link& link, link::Connection& connection);
  void dispose(int peer);

  Rank& rank_;
  engine::Engine& engine_;
  engine::EngineOwner& owner_;
  link::TcpLink tcp_;
  std::unique_ptr<link::RdmaLink> rdma_;
  Result<std::vector<connmgr::Port>> no_ports_;  // why there is no RDMA link, unless by choice
  std::unordered_map<int, Plug> plugs_;
  std::map<connmgr::Identity, int> numbers_;  // of other jobs' processes
  std::vector<connmgr::Identity> foreigners_;
  std::optional<connmgr::Connector> connector_;
};

}  // namespace candor
