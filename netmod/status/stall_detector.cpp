#include "netmod/status/stall_detector.h"

#include "netmod/status/inquiry.h"

namespace candor {
namespace {

using namespace std::chrono_literals;

// Ranks seldom begin to wait at the same moment, so the first search is often a little early.
constexpr auto first_search_pause = 250ms;
constexpr auto longest_search_silence = 20s;

}  // namespace

void StallDetector::while_waiting() {
  const auto now = Clock::now();
  if (std::exchange(wait_number_, monitor_.wait_number()) != monitor_.wait_number()) {
    search_.reset();
    searching_.clear();
    search_time_ = now;
    search_pause_ = first_search_pause;
  }
  // Another job, which the search cannot see, may yet end the wait.
  if (rank_.settings.values.stall_seconds != 0 && !stall_reported_ && !rank_.meets_other_jobs)
    pursue_stall(now);
}

void StallDetector::pursue_stall(Clock::time_point now) {
  const std::chrono::seconds patience(rank_.settings.values.stall_seconds);
  if (!search_) {
    if (now < search_time_ || monitor_.time_blocked() < patience) return;
    responder_.note_local_queues();
    search_.emplace(responder_.state(connmgr::Inquiry::Depth::summary),
                    static_cast<double>(patience.count()));
    search_start_ = now;
    search_time_ = now + longest_search_silence;
  }
  while (searching_.size() < most_inquiries) {
    const auto peer = search_->next_to_ask();
    if (!peer) break;
    search_time_ = now + longest_search_silence;
    searching_[*peer] =
        inquire(rank_, switchboard_, *peer, connmgr::Inquiry::Depth::summary,
                [this, peer = *peer](auto answer) {
                  const std::chrono::duration<double> elapsed = Clock::now() - search_start_;
                  answer ? search_->hear(std::move(*answer), elapsed.count()) : search_->abandon();
                  searching_.erase(peer);
                });
  }
  if (!search_->is_abandoned() && now < search_time_) {
    if (!searching_.empty()) return;
    report_stall();
  }
  search_.reset();
  searching_.clear();
  search_time_ = now + search_pause_;
  search_pause_ = std::min(2 * search_pause_, Clock::duration(patience) / 2);
}

void StallDetector::report_stall() {
  stall_reported_ = true;
  const bool aborts = rank_.settings.values.stall_action == StallAction::abort;
  const Stall stall = search_->describe();
  Report report = reporter_.make(
      stall.failure, aborts ? "" : "still waiting; CANDOR_STALL_ACTION=abort would end the job");
  report.ranks = stall.ranks;
  report.hosts = stall.hosts;
  reporter_.raise(report);
  if (aborts) reporter_.abort_job(error_string(report));
}

}  // namespace candor
