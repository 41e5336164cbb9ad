// What proofs have shown about the paths to each host, so that only its first ranks pay for them.
#pragma once

#include <chrono>
#include <map>

#include "connmgr/path.h"
#include "diag/clock.h"

namespace candor::connmgr {

struct Verdict {
  Path path;
  unsigned mtu = 0;  // the largest packet that crosses; 0 if the path is dead
};

class Verdicts {
 public:
  using Time = Clock::time_point;

  // From this rank's own attempt.
  void record(const std::string& host, const Verdict& verdict, Time now);
  // From the rank at the other end, as that rank sees the paths. Our own verdicts stand.
  void hear(const std::string& host, const std::vector<Verdict>& verdicts, Time now);
  std::vector<Verdict> about(const std::string& host) const;

  // Leaves out dead paths, except that those last tried before `retry_before` go to the end, oldest
  // first. Lowers MTUs to what crosses.
  std::vector<Path> apply(const std::string& host, std::vector<Path> paths,
                          Time retry_before) const;

 private:
  struct Entry {
    Verdict verdict;
    Time time;
  };

  std::map<std::string, std::map<std::string, Entry>> hosts_;
};

}  // namespace candor::connmgr
