#include "cli/process.h"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <optional>
#include <thread>

#include "cli/descendants.h"
#include "cli/interrupt.h"
#include "diag/clock.h"
#include "diag/descriptor.h"

namespace candor::cli {
namespace {

using namespace std::chrono_literals;

// Rare enough not to disturb the ranks whose cores we share.
constexpr auto poll_interval = 100ms;
constexpr auto shutdown_grace = 2s;

// We keep the writing end open too: ranks can outlive their launcher, so its closing means nothing.
class LinePipe {
 public:
  explicit LinePipe(Pipe ends) : ends_(std::move(ends)) {}

  int writing_end() const { return ends_.writing.get(); }

  // Hands over the whole lines that are there or arrive within `wait`. True if any was progress.
  bool deliver(std::chrono::milliseconds wait, const LineHandler& handle_line) {
    pollfd reader{.fd = ends_.reading.get(), .events = POLLIN, .revents = 0};
    if (poll(&reader, 1, static_cast<int>(wait.count())) <= 0) return false;
    const ssize_t size = read(reader.fd, chunk_.data(), chunk_.size());
    bool progress = false;
    for (const char c : std::string_view(chunk_.data(), std::max<ssize_t>(size, 0))) {
      if (c != '\n') line_ += c;
      if (c == '\n' || line_.size() == chunk_.size())
        progress |= handle_line(std::exchange(line_, {}));
    }
    return progress;
  }

  void deliver_the_rest(const LineHandler& handle_line) {
    deliver(0ms, handle_line);
    if (!line_.empty()) handle_line(line_);
  }

 private:
  Pipe ends_;
  std::array<char, 1 << 16> chunk_{};  // As much as a pipe holds.
  std::string line_;
};

std::optional<Ending> reap(pid_t pid) {
  int status = 0;
  if (waitpid(pid, &status, WNOHANG) != pid) return std::nullopt;
  if (WIFSIGNALED(status)) {
    return Ending{Ending::Kind::failed,
                  fmt::format("was killed ({})", strsignal(WTERMSIG(status)))};
  }
  return Ending{status == 0 ? Ending::Kind::succeeded : Ending::Kind::failed,
                fmt::format("exited with status {}", WEXITSTATUS(status)), WEXITSTATUS(status)};
}

// Only the launcher can end its ranks on other hosts, so it gets a moment to.
void ask_to_stop(pid_t pid) {
  kill(pid, SIGTERM);
  const auto deadline = Clock::now() + shutdown_grace;
  while (!reap(pid) && Clock::now() < deadline) std::this_thread::sleep_for(10ms);
}

}  // namespace

Result<Ending> supervise(const Command& command, Seconds limit, const LineHandler& handle_line) {
  auto ends = make_pipe();
  if (!ends) return fail("cannot make a pipe: {}", std::strerror(errno));
  LinePipe output(std::move(*ends));
  std::signal(SIGCHLD, SIG_DFL);  // If it was left ignored, exit statuses would be thrown away.
  const Descendants descendants;
  const auto pid = spawn(command, output.writing_end());
  CANDOR_TRY(pid);

  for (auto last_progress = Clock::now(); Clock::now() - last_progress < limit;) {
    if (output.deliver(poll_interval, handle_line)) last_progress = Clock::now();
    if (interrupted()) break;
    if (const auto ending = reap(*pid)) {
      output.deliver_the_rest(handle_line);
      return *ending;
    }
  }
  ask_to_stop(*pid);
  if (interrupted()) return fail("interrupted");
  return Ending{Ending::Kind::timed_out, fmt::format("made no progress in {:g} s", limit.count())};
}

Result<std::string> output_of(const Command& command, Seconds limit) {
  std::string output;
  const auto ending = supervise(command, limit, [&](std::string_view line) {
    output.append("\n").append(line);
    return false;
  });
  CANDOR_TRY(ending);
  if (ending->kind == Ending::Kind::succeeded) return output;
  return fail("'{}' {}{}", command.words.front(), ending->description, output);
}

}  // namespace candor::cli
