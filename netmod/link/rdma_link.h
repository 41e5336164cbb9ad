// A link whose connections are set up and proved by the handshake, on registered memory.
#pragma once

#include "connmgr/connection_owner.h"
#include "connmgr/event_loop.h"
#include "netmod/link/link.h"
#include "verbs/library.h"

namespace candor::link {

class RdmaLink : public Link {
 public:
  struct Context {
    const Settings& settings;
    int ranks_on_host;
    connmgr::EventLoop& loop;
    Warnings& warnings;
    const Log& log;
  };

  explicit RdmaLink(Context context) : context_(context) {}

  virtual const Result<std::vector<connmgr::Port>>& ports() = 0;
  // This rank's share of the adapters' queue pairs.
  virtual int most_connections() const { return INT32_MAX; }
  virtual size_t registered_bytes() const = 0;

  virtual Result<std::unique_ptr<connmgr::RdmaEnd>> open(Stream& stream,
                                                         const connmgr::Path& path) = 0;
  // Takes back what open() made, once it is proved.
  virtual Connection& adopt(std::unique_ptr<connmgr::RdmaEnd> end) = 0;
  // For the end of the job: no stream or buffer is touched again.
  virtual void disconnect() = 0;
  // Notices failed requests while the application is not polling.
  virtual void check() = 0;

 protected:
  // Null if registrations are not to be cached.
  regcache::MemoryWatch* memory_watch() {
    if (watch_) return watch_->get();
    watch_.emplace();
    if (context_.settings.registration_cache == Switch::off) return nullptr;
    // An idle region would keep its pages, which the program has back, from the child of a fork.
    if (verbs::fork_safety() == verbs::ForkSafety::pages_withheld) return nullptr;
    if (auto started = regcache::MemoryWatch::start()) {
      watch_ = std::move(*started);
    } else {
      context_.log.info("registrations are not cached: {}", started.error().cause);
    }
    return watch_->get();
  }

  Context context_;

 private:
  std::optional<std::unique_ptr<regcache::MemoryWatch>> watch_;
};

}  // namespace candor::link
