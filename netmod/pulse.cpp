#include "netmod/pulse.h"

#include <ctime>

#include "diag/counters.h"

namespace candor {
namespace {

using namespace std::chrono_literals;
using connmgr::Activity;
using connmgr::Clock;

constexpr auto sample_period = 200ms;
constexpr auto longest_absence = 1s;
// A loop that does more than this between its tests is computing.
constexpr auto costliest_idle_poll = 50us;

Clock::duration cpu_time(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

uint64_t Pulse::moves() const { return moves_ + counters.messages_sent; }

bool Pulse::look() {
  const auto now = Clock::now();
  const bool was_away = now - std::exchange(last_look_, now) > longest_absence;
  if (now - sample_.time >= sample_period) take_sample(now, was_away);
  return activity_ == Activity::waiting && moves() == sample_.moves;
}

void Pulse::take_sample(Clock::time_point now, bool was_away) {
  const Sample last = std::exchange(
      sample_, {now, polls_, moves(), rank_.host.local_moves(), std::this_thread::get_id(),
                cpu_time(CLOCK_THREAD_CPUTIME_ID), cpu_time(CLOCK_PROCESS_CPUTIME_ID)});
  const auto spent = sample_.thread_cpu - last.thread_cpu;
  // Another thread that is at work may be about to send.
  const bool others_work = sample_.thread != last.thread ||
                           (rank_.threads_call_at_once &&
                            sample_.process_cpu - last.process_cpu - spent > (now - last.time) / 5);
  Activity activity = Activity::waiting;
  if (sample_.moves != last.moves || sample_.local_moves != last.local_moves || was_away) {
    activity = Activity::communicating;
  } else if (others_work || spent > costliest_idle_poll * (sample_.polls - last.polls)) {
    activity = Activity::computing;
  }
  if (std::exchange(activity_, activity) == activity) return;
  since_ = last.time;
  ++waits_;
}

Activity Pulse::activity() const {
  if (Clock::now() - last_look_ > longest_absence) return Activity::computing;
  return moves() != sample_.moves ? Activity::communicating : activity_;
}

Clock::duration Pulse::time_in_activity() const {
  const auto now = Clock::now();
  if (now - last_look_ > longest_absence) return now - last_look_;
  return activity() == activity_ ? now - since_ : Clock::duration();
}

}  // namespace candor
