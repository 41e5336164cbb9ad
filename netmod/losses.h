// Peers with which nothing more can be exchanged: each is reported, and then its operations fail.
#pragma once

#include "netmod/reporter.h"
#include "netmod/switchboard.h"

namespace candor {

class Losses {
 public:
  Losses(Rank& rank, engine::Engine& engine, Reporter& reporter)
      : rank_(rank), engine_(engine), reporter_(reporter) {}

  // On either thread. Only the first for each peer counts.
  void add(int peer, const Failure& failure);
  bool has(int peer) const { return losses_.contains(peer); }
  bool needs_attention() const { return !fresh_.empty() || !being_reported_.empty(); }
  // On the application's thread, after the engine's progress, so that a peer's last words count.
  void attend(Switchboard& switchboard);

  // The text of the first loss of one of this job's ranks that mattered, or null.
  const char* first_error() const { return first_error_; }

 private:
  struct Loss {
    Failure failure;
    std::string text;
    candor_error error{};
    bool matters = false;
  };

  void report(int peer, Loss& loss, Switchboard& switchboard);

  Rank& rank_;
  engine::Engine& engine_;
  Reporter& reporter_;
  std::map<int, Loss> losses_;
  std::vector<int> fresh_;
  std::vector<int> being_reported_;
  const char* first_error_ = nullptr;
};

}  // namespace candor
