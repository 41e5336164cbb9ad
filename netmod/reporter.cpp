#include "netmod/reporter.h"

#include "diag/job_identity.h"

namespace candor {

Reporter::Reporter(Rank& rank) : rank_(rank), job_(scheduler_job_id(rank.job)) {}

Report Reporter::make(const Failure& failure, const std::string& now) const {
  Report report = make_report(failure, rank_.self.rank, rank_.self.host, now);
  report.job = job_;
  return report;
}

void Reporter::raise(Report report) {
  if (!rank_.settings.values.report_dir.empty()) report.events = flight::recent();
  if (tree_) {
    tree_->raise(report);
  } else if (rank_.log.wants(report) && printed_.insert(merge_key(report)).second) {
    rank_.log.print(report);
  }
}

void Reporter::fail_progress(const std::string& error) {
  if (error_.empty()) error_ = error;
}

void Reporter::fail(const Failure& failure) {
  const Report report = make(failure, "");
  raise(report);
  fail_progress(error_string(report));
}

void Reporter::abort_job(const std::string& error) {
  fail_progress(error);
  aborts_ = true;
}

const char* Reporter::printed_error() const {
  if (!has_error() || !(printed_alone_ || settled())) return nullptr;
  if (aborts_) rank_.host.abort_job(error_.c_str());
  return error_.c_str();
}

const char* Reporter::fail_alone(const Failure& failure) {
  const Report report = make(failure, "");
  rank_.log.print(report);
  fail_progress(error_string(report));
  printed_alone_ = true;
  return error_.c_str();
}

}  // namespace candor
