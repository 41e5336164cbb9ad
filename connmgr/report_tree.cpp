#include "connmgr/report_tree.h"

#include <algorithm>

namespace candor::connmgr {
namespace {

using namespace std::chrono_literals;

constexpr auto relay_window = 20ms;
// An error must be out before the launcher ends the job; a warning can wait for stragglers.
constexpr auto error_window = 200ms;
constexpr auto warning_window = 1s;
constexpr auto error_patience = 1s;
constexpr auto warning_patience = 10s;
// Lower ranks wait longer, so that when the root is silent only its children print.
constexpr auto patience_per_level = 250ms;

bool could_be_aftermath(const Report& report) {
  const auto code = code_named(report.code);
  return code == Code::peer_died || code == Code::link_lost || code == Code::peer_unreachable;
}

}  // namespace

void ReportTree::raise(const Report& report) {
  if (log_.wants(report) && raised_.insert(merge_key(report)).second) gather(report, nullptr);
}

void ReportTree::on_report(std::unique_ptr<Channel> child, const Report& report) {
  if (ancestors_.empty() && !report.fatal) {
    child->send(Received{});
    child.reset();
  } else {
    child->on_message([](const Result<ControlMessage>& /*nothing more is expected*/) {});
  }
  gather(report, std::move(child));
}

bool ReportTree::settled() const {
  return std::ranges::all_of(
      batches_, [this](const Batch& batch) { return ancestors_.empty() && !batch.report.fatal; });
}

void ReportTree::print_pending() {
  const auto is_aftermath = [](const Batch& batch) {
    return batch.report.fatal && could_be_aftermath(batch.report);
  };
  batches_.sort([&](const Batch& one, const Batch& other) {
    return is_aftermath(one) < is_aftermath(other);
  });
  while (!batches_.empty()) print(batches_.begin());
}

void ReportTree::gather(const Report& report, std::unique_ptr<Channel> child) {
  const std::string key = merge_key(report);
  auto batch = std::ranges::find_if(batches_, [&key](const Batch& open) {
    return !open.forwarded && merge_key(open.report) == key;
  });
  if (batch == batches_.end()) {
    batch = batches_.insert(batches_.end(), Batch{report});
    if (!ancestors_.empty()) {
      batch->timer = loop_.after(relay_window, [this, batch] { forward(batch, 0); });
    } else if (report.fatal) {
      batch->timer = loop_.after(error_window, [this] { print_pending(); });
    } else {
      batch->timer = loop_.after(warning_window, [this, batch] { print(batch); });
    }
  }
  merge(batch->report, report);
  if (child) batch->children.push_back(std::move(child));
}

void ReportTree::forward(Batches::iterator batch, size_t ancestor) {
  if (ancestor == ancestors_.size()) {
    // Others are about to find that this rank stands in for those above.
    batch->forwarded = false;
    batch->timer = loop_.after(error_window, [this, batch] { print(batch); });
    return;
  }
  if (!std::exchange(batch->forwarded, true)) {
    const auto patience = (batch->report.fatal ? error_patience : warning_patience) +
                          patience_per_level * (ancestors_.size() - 1);
    batch->timer = loop_.after(patience, [this, batch] { print(batch); });
  }
  constexpr int rounds = 2;
  batch->call = std::make_unique<Call>(loop_, self_, ancestors_[ancestor], batch->report, rounds,
                                       [this, batch, ancestor](const Result<Call::Answer>& answer) {
                                         answer ? finish(batch) : forward(batch, ancestor + 1);
                                       });
}

void ReportTree::print(Batches::iterator batch) {
  const Report& report = batch->report;
  if (printed_.insert(merge_key(report)).second &&
      !(printed_error_ && could_be_aftermath(report))) {
    log_.print(report);
  }
  printed_error_ |= report.fatal;
  finish(batch);
}

void ReportTree::finish(Batches::iterator batch) {
  for (const auto& child : batch->children) child->send(Received{});
  batches_.erase(batch);
}

}  // namespace candor::connmgr
