// The link for fabrics without plain RC verbs. All peers share one reliable-datagram endpoint.
#pragma once

#include "netmod/link/ofi_connection.h"

namespace candor::link {

class OfiLink final : public RdmaLink, private regcache::Registrar {
 public:
  static Result<std::unique_ptr<RdmaLink>> create(Context context);
  ~OfiLink() override;

  const Result<std::vector<connmgr::Port>>& ports() override { return ports_; }
  size_t registered_bytes() const override { return cache_ ? cache_->pinned_by_process() : 0; }
  Result<std::unique_ptr<connmgr::RdmaEnd>> open(Stream& stream,
                                                 const connmgr::Path& path) override;
  Connection& adopt(std::unique_ptr<connmgr::RdmaEnd> end) override;
  void disconnect() final;
  void check() override { reap(Delivery::later); }

  bool poll() override;
  std::optional<connmgr::Trouble> stop(Connection& connection) override;
  void dispose(Connection& stopped) override { adopted_.erase(&stopped); }
  // The provider cannot be told to drop one peer's transfers.
  bool can_resume() const override { return false; }

 private:
  friend class OfiConnection;

  OfiLink(Context context, std::shared_ptr<fi_info> provider);
  Result<> open_endpoint();
  void close_endpoint();
  Result<std::unique_ptr<regcache::Pinned>> pin(void* address, size_t length,
                                                regcache::Access access) override;

  OfiRequest& make_request(uint64_t connection);
  bool reap(Delivery delivery);
  void on_completion(OfiRequest& request, size_t length, Delivery delivery);
  void on_error();
  void post_receives();
  void break_all(const Failure& failure);
  OfiConnection* find(uint64_t number) const;

  std::shared_ptr<fi_info> provider_;
  Result<std::vector<connmgr::Port>> ports_;
  ofi::Owned<fid_fabric> fabric_;
  ofi::Owned<fid_domain> domain_;
  ofi::Owned<fid_av> addresses_;
  ofi::Owned<fid_cq> completions_;
  ofi::Owned<fid_ep> busy_endpoint_;  // cxi closes one only after the regions that are bound to it
  std::optional<regcache::Cache> cache_;
  std::optional<Buffers> buffers_;
  std::list<OfiRequest> requests_;
  ofi::Owned<fid_ep> endpoint_;
  std::optional<Result<>> opened_;
  std::vector<uint8_t> name_;
  bool reaping_ = false;
  uint64_t last_key_ = 0;
  uint32_t last_number_ = 0;
  std::unordered_map<uint64_t, OfiConnection*> connections_;
  std::vector<std::pair<uint64_t, uint64_t>>
      finished_transfers_;  // connections' numbers, and tokens
  std::unordered_map<Connection*, std::unique_ptr<OfiConnection>> adopted_;
};

}  // namespace candor::link
