// Puts a shortage into words: the numbers, and the setting to change.
#pragma once

#include <array>

#include "diag/log.h"
#include "regcache/budget.h"

namespace candor::regcache {

std::string format_bytes(size_t bytes);  // "224 MiB", "1.5 GiB"

// `failure` brings the step and errno; this gives it the code, summary, cause and fix.
Failure blame(Limit limit, const HostLimits& limits, Failure failure);
// For a queue that was refused though no known limit is reached.
Failure blame_queues(Failure failure);

// Tells the user of each limit once, and only when it costs the job something.
class Adviser {
 public:
  Adviser(const HostLimits& limits, Warnings& warnings, const Log& log)
      : limits_(limits), warnings_(warnings), log_(log) {}

  // `limit` stood in the way of a transfer of `bytes`. `describe` returns the blamed Failure.
  template <typename Describe>
  void note(Limit limit, size_t bytes, bool kernel_refused, Describe describe) {
    History& history = histories_[static_cast<size_t>(limit)];
    const bool first = history.hindered_bytes == 0;
    history.hindered_bytes += bytes;
    if (history.warned) return;
    history.warned = deserves_warning(limit, history.hindered_bytes, kernel_refused);
    if (first || history.warned) tell(describe(), history.warned);
  }

 private:
  struct History {
    size_t hindered_bytes = 0;
    bool warned = false;
  };

  bool deserves_warning(Limit limit, size_t hindered_bytes, bool kernel_refused) const;
  void tell(const Failure& failure, bool as_warning);

  const HostLimits& limits_;
  Warnings& warnings_;
  const Log& log_;
  std::array<History, static_cast<size_t>(Limit::unknown) + 1> histories_;
};

}  // namespace candor::regcache
