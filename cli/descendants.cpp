#include "cli/descendants.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <thread>

#include "cli/files.h"
#include "diag/clock.h"
#include "diag/system_facts.h"
#include "diag/text.h"

namespace candor::cli {
namespace {

using namespace std::chrono_literals;

bool has_children() {
  siginfo_t unused;
  return waitid(P_ALL, 0, &unused, WEXITED | WNOHANG | WNOWAIT) == 0;
}

std::set<pid_t> children() {
  std::set<pid_t> found;
  if (!has_children()) return found;
  for (const auto& process : list_folder("/proc")) {
    const auto pid = parse_int(process.filename().native());
    if (pid && parse_int(kernel_value(process / "status", "PPid:")) == getpid()) found.insert(*pid);
  }
  return found;
}

}  // namespace

// Orphans become our children, so they can be found, and their ids can't be reused until reaped.
Descendants::Descendants() : earlier_children_(children()) { prctl(PR_SET_CHILD_SUBREAPER, 1); }

// Each pass kills a generation and inherits the next. A process stuck in a driver is left behind.
Descendants::~Descendants() {
  const auto deadline = Clock::now() + 10s;
  while (Clock::now() < deadline) {
    auto remaining = children();
    std::erase_if(remaining, [this](pid_t child) { return earlier_children_.contains(child); });
    if (remaining.empty()) break;
    for (const pid_t child : remaining) kill(child, SIGKILL);
    std::this_thread::sleep_for(10ms);
    for (const pid_t child : remaining) waitpid(child, nullptr, WNOHANG);
  }
  prctl(PR_SET_CHILD_SUBREAPER, 0);
}

}  // namespace candor::cli
