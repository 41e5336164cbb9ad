#include "connmgr/listener.h"

#include <sys/resource.h>

#include <algorithm>

#include "connmgr/socket.h"

namespace candor::connmgr {
namespace {

// A member that is dropped for either reason simply calls again.
size_t most_unknown_callers() {
  rlimit descriptors{};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  return std::clamp<size_t>(descriptors.rlim_cur / 8, 4, 128);
}
constexpr std::chrono::seconds time_to_show_token{10};
// Descriptors come free as handshakes end, so only a lasting shortage is reported.
constexpr std::chrono::milliseconds shortage_pause{100};
constexpr int pauses_before_dropping = 5;
constexpr int pauses_before_reporting = 100;

}  // namespace

Result<> Listener::start(Descriptor listening) {
  socket_ = std::move(listening);
  defer_accepts(socket_, time_to_show_token);
  return watch();
}

Result<> Listener::watch() {
  return loop_.watch(socket_.get(), EventLoop::Ready::to_read, [this] { accept(); })
      .map([this](EventLoop::Subscription watch) { watch_ = std::move(watch); });
}

void Listener::pause(const Failure& shortage) {
  watch_.reset();
  if (++pauses_ == pauses_before_reporting) on_shortage_(shortage);
  watch_ = loop_.after(shortage_pause, [this] {
    if (const auto watching = watch(); !watching) pause(watching.error());
  });
}

void Listener::accept() {
  auto socket = accept_from(socket_);
  // The callers that are here get a chance to show the token before one has to make way.
  if (!socket && (unknown_.empty() || pauses_ < pauses_before_dropping))
    return pause(socket.error());
  if (socket) pauses_ = 0;
  if (!socket || unknown_.size() >= most_unknown_callers()) unknown_.pop_front();
  if (!socket || !*socket || (admits_ != nullptr && !admits_(*socket))) return;
  hold(std::make_unique<Channel>(loop_, std::move(*socket), token_, Channel::Side::callee), true);
}

void Listener::answer(std::unique_ptr<Channel> channel, const ControlMessage& message) {
  if (unknown_.size() >= most_unknown_callers()) unknown_.pop_front();
  hold(std::move(channel), false);
  unknown_.back().channel->send(message);
}

void Listener::hold(std::unique_ptr<Channel> channel, bool expects_call) {
  const auto caller = unknown_.insert(unknown_.end(), {std::move(channel)});
  caller->deadline = loop_.after(time_to_show_token, [this, caller] { unknown_.erase(caller); });
  caller->channel->on_message([this, caller, expects_call](const Result<ControlMessage>& message) {
    auto held = std::move(caller->channel);
    unknown_.erase(caller);
    if (message && expects_call) on_call_(std::move(held), *message);
  });
}

}  // namespace candor::connmgr
