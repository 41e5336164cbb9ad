#include "netmod/status/activity_monitor.h"

#include <ctime>

#include "diag/counters.h"
#include "netmod/status/mpi_call.h"
#include "netmod/status/other_threads.h"

namespace candor {
namespace {

using namespace std::chrono_literals;
using connmgr::Activity;
using connmgr::Doubt;

// The clock is read at every poll only where polls are far apart.
constexpr uint64_t polls_per_look = 32;
constexpr auto slow_look = 1ms;
constexpr auto sample_period = 200ms;
constexpr auto longest_absence = 1s;
// A loop that does more than this between its tests is computing.
constexpr auto costliest_idle_poll = 50us;
constexpr auto overhead_per_sample = 2ms;
constexpr auto nap = 2ms;

Clock::duration thread_cpu() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

uint64_t ActivityMonitor::moves() const { return moves_ + counters.messages_sent; }

bool ActivityMonitor::look() {
  const auto now = Clock::now();
  const auto absence = now - std::exchange(last_look_, now);
  next_look_ = polls_ + (absence > slow_look ? 1 : polls_per_look);
  if (now - sample_.time >= sample_period) take_sample(now, absence > longest_absence);
  return activity_ == Activity::waiting && moves() == sample_.moves;
}

bool ActivityMonitor::nap_if_blocked() {
  if (activity_ != Activity::waiting || doubt_ != Doubt::none || moves() != sample_.moves ||
      rank_.host.local_moves() != sample_.local_moves) {
    return false;
  }
  ++naps_;
  std::this_thread::sleep_for(nap);
  return true;
}

void ActivityMonitor::take_sample(Clock::time_point now, bool was_away) {
  const Sample last = std::exchange(sample_, {now, polls_, moves(), rank_.host.local_moves(),
                                              std::this_thread::get_id(), thread_cpu()});
  const bool thread_changed = sample_.thread != last.thread;
  const auto idle_cost = costliest_idle_poll * (sample_.polls - last.polls) + overhead_per_sample +
                         nap * std::exchange(naps_, 0);
  Activity activity = Activity::waiting;
  if (sample_.moves != last.moves || sample_.local_moves != last.local_moves || was_away) {
    activity = Activity::communicating;
    last_move_ = now;
  } else if (!thread_changed && sample_.thread_cpu - last.thread_cpu > idle_cost) {
    activity = Activity::computing;
  }
  const bool waiting = activity == Activity::waiting;
  call_ = waiting ? find_mpi_call(rank_.host) : "";
  doubt_ = waiting ? find_doubt(thread_changed) : Doubt::none;
  if (!waiting || doubt_ != Doubt::none) last_doubt_ = now;
  if (std::exchange(activity_, activity) == activity) return;
  since_ = was_away ? now : last.time;
  ++waits_;
}

Doubt ActivityMonitor::find_doubt(bool thread_changed) const {
  if (thread_changed || (rank_.threads_call_at_once && other_threads_may_act())) {
    return Doubt::other_threads;
  }
  return is_blocking_call(call_) ? Doubt::none : Doubt::only_polls;
}

Activity ActivityMonitor::activity() const {
  if (Clock::now() - last_look_ > longest_absence) return Activity::computing;
  return moves() != sample_.moves ? Activity::communicating : activity_;
}

Clock::duration ActivityMonitor::time_in_activity() const {
  const auto now = Clock::now();
  if (now - last_look_ > longest_absence) return now - last_look_;
  return activity() == activity_ ? now - since_ : Clock::duration();
}

// These two count only up to the last sample, since shared memory may have moved after it.
Clock::duration ActivityMonitor::time_blocked() const {
  return activity() == Activity::waiting ? sample_.time - last_doubt_ : Clock::duration();
}

Clock::duration ActivityMonitor::time_quiet() const {
  return moves() == sample_.moves ? sample_.time - last_move_ : Clock::duration();
}

}  // namespace candor
