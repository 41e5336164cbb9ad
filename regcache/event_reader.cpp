#include "regcache/event_reader.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>

#include <cerrno>

#include "diag/quiet_thread.h"

namespace candor::regcache {

Result<EventReader::Handle> EventReader::start() {
  std::unique_ptr<EventReader> reader(new EventReader);
  auto userfault = Userfault::open();
  CANDOR_TRY(userfault);
  reader->userfault_ = std::move(*userfault);

  reader->stop_signal_ = Descriptor(::eventfd(0, EFD_CLOEXEC));
  if (!reader->stop_signal_) return call_failed(Code::out_of_resources, errno, "eventfd()");
  auto pipe = make_pipe();
  if (!pipe) return call_failed(Code::out_of_resources, errno, "pipe2()");
  reader->token_monitor_ = std::move(pipe->reading);
  reader->token_ = std::move(pipe->writing);

  auto thread = start_quiet_thread(
      "candor-memory",
      [self = reader.get()](const std::stop_token& dismissal) { self->run(dismissal); });
  CANDOR_TRY(thread);
  reader->thread_ = std::move(*thread);
  return Handle(reader.release());
}

void EventReader::run(const std::stop_token& dismissal) {
  std::array<pollfd, 2> sources{{{userfault_.descriptor(), POLLIN}, {stop_signal_.get(), POLLIN}}};
  const auto& [events, stop] = sources;
  while (true) {
    if (::poll(sources.data(), sources.size(), -1) <= 0) continue;
    if (stop.revents != 0 || events.revents != POLLIN) break;
    journal_.record([this] { return userfault_.read_event(); });
  }
  // Closing ends all watching. It cannot wait, because a thread frees memory as it exits.
  if (dismissal.stop_requested()) userfault_ = Userfault();
}

bool EventReader::is_shared_with_a_child() {
  token_ = Descriptor();
  pollfd hang_up{token_monitor_.get(), POLLIN};
  return ::poll(&hang_up, 1, 0) != 1;
}

// The kernel sends events until the last copy of the descriptor is closed, so while a child has one
// the reader must stay, and it stays for good. In the child itself there is no thread to stop.
void EventReader::Dismiss::operator()(EventReader* reader) const {
  if (reader->owner_ != ::getpid() || reader->is_shared_with_a_child()) return;
  reader->thread_.request_stop();
  ::eventfd_write(reader->stop_signal_.get(), 1);
  delete reader;
}

}  // namespace candor::regcache
