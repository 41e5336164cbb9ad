// Prints one report per cause for the whole job. Reports merge at each host's first rank, and then
// up a tree of hosts to rank 0. No connection exists until there is something to report.
#pragma once

#include <list>

#include "connmgr/call.h"
#include "diag/log.h"

namespace candor::connmgr {

class ReportTree {
 public:
  ReportTree(EventLoop& loop, const Self& self, const Log& log)
      : loop_(loop), self_(self), log_(log) {}

  // Without any, this rank prints what it gets.
  void set_ancestors(std::vector<Card> ancestors) { ancestors_ = std::move(ancestors); }

  void raise(const Report& report);
  void on_report(std::unique_ptr<Channel> child, const Report& report);

  // Whether every report has been printed, or is in the hands of a rank that will print it.
  bool settled() const;
  // Prints what is still waiting for more ranks to join it.
  void print_pending();

 private:
  struct Batch {
    Report report;
    std::vector<std::unique_ptr<Channel>> children;  // to be told when the report is safe
    bool forwarded = false;
    std::unique_ptr<Call> call;
    EventLoop::Subscription timer;
  };
  using Batches = std::list<Batch>;

  void gather(const Report& report, std::unique_ptr<Channel> child);
  void forward(Batches::iterator batch, size_t ancestor);
  void print(Batches::iterator batch);
  void finish(Batches::iterator batch);

  EventLoop& loop_;
  const Self& self_;
  const Log& log_;
  std::vector<Card> ancestors_;
  Batches batches_;
  std::set<std::string> raised_;
  std::set<std::string> printed_;
  bool printed_error_ = false;
};

}  // namespace candor::connmgr
