// Gets a rank's reports printed, and holds its errors back from MPICH until they are: MPICH ends
// the job as soon as it hears of one.
#pragma once

#include "connmgr/report_tree.h"
#include "netmod/rank.h"

namespace candor {

class Reporter {
 public:
  explicit Reporter(Rank& rank);

  // From here on reports merge with other ranks'. Until then each is printed at once.
  connmgr::ReportTree& join_tree() { return tree_.emplace(*rank_.loop, rank_.self, rank_.log); }
  connmgr::ReportTree* tree() { return tree_ ? &*tree_ : nullptr; }

  // An empty `now` makes it an error.
  Report make(const Failure& failure, const std::string& now) const;
  // Needs the core lock.
  void raise(Report report);
  bool settled() const { return !tree_ || tree_->settled(); }

  // These make every progress call fail, and the last two report why.
  void fail_progress(const std::string& error);
  void fail(const Failure& failure);
  const char* fail_alone(const Failure& failure);

  // Whatever the error handler is, once the reports are out.
  void abort_job(const std::string& error);

  bool has_error() const { return !error_.empty(); }
  const char* printed_error() const;

 private:
  Rank& rank_;
  const std::string job_;  // read once, since the application may change its environment
  std::optional<connmgr::ReportTree> tree_;
  std::set<std::string> printed_;
  std::string error_;
  bool printed_alone_ = false;
  bool aborts_ = false;
};

}  // namespace candor
