// MPI with a deadline on every wait, since the network under it is what is in doubt.
#pragma once

#include <chrono>
#include <list>
#include <span>

#include "cli/result.h"
#include "diag/clock.h"

namespace candor::cli::doctor {

using Deadline = Clock::time_point;

inline Deadline after(std::chrono::duration<double> time) {
  return Clock::now() + std::chrono::duration_cast<Clock::duration>(time);
}

enum class Tag { findings, order, result, measurement };

// After a failure MPI may still use `bytes`, so they must last as long as the process.
Result<void> send_bytes(int rank, Tag tag, std::span<const char> bytes, Deadline deadline);
Result<void> receive_bytes(int rank, Tag tag, std::span<char> bytes, Deadline deadline);

// Texts of any length, which are kept for that reason.
class Mail {
 public:
  struct Letter {
    int sender;
    std::string text;
  };

  Result<void> send(int rank, Tag tag, std::string text, Deadline deadline);
  // From any rank. Sleeps between polls, to leave the cores to ranks that are measuring.
  Result<Letter> receive(Tag tag, Deadline deadline);

 private:
  std::list<std::string> in_use_;
};

}  // namespace candor::cli::doctor
