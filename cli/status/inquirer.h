// Puts inquiries to many ranks at once, each with a deadline.
#pragma once

#include <list>

#include "cli/process.h"
#include "connmgr/call.h"

namespace candor::cli::status {

class Inquirer {
 public:
  // Runs on another thread, during finish(). It may ask more.
  using Handler = std::function<void(Result<connmgr::RankState>)>;

  explicit Inquirer(Seconds patience) : patience_(patience) {}

  void ask(connmgr::Card card, connmgr::Inquiry inquiry, Handler handler);
  // Returns when every handler has run.
  Result<void> finish();

 private:
  struct Question {
    connmgr::Card card;
    connmgr::Inquiry inquiry;
    Handler handler;
    std::unique_ptr<connmgr::Call> call;
    connmgr::EventLoop::Subscription deadline;
  };
  using Questions = std::list<Question>;

  void place_calls();
  void settle(Questions::iterator question, Result<connmgr::RankState> answer);

  Seconds patience_;
  size_t most_calls_ = 0;
  connmgr::Self self_;
  connmgr::CoreLock lock_;
  std::unique_ptr<connmgr::EventLoop> loop_;
  Questions unasked_;
  Questions asked_;
};

}  // namespace candor::cli::status
