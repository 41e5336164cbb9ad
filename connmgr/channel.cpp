#include "connmgr/channel.h"

#include <cstring>

#include "connmgr/socket.h"

namespace candor::connmgr {
namespace {

constexpr uint64_t longest_message = 16 << 20;  // a report that names a million ranks

}  // namespace

Channel::Channel(EventLoop& loop, Descriptor socket, Token callee_token, Side side)
    : loop_(loop),
      socket_(std::move(socket)),
      token_out_(side == Side::caller ? callee_token.call : callee_token.answer),
      token_in_(side == Side::caller ? callee_token.answer : callee_token.call) {}

void Channel::on_message(Handler handler) {
  handler_ = std::move(handler);
  resume();
}

void Channel::send(const ControlMessage& message) {
  const std::string body = encode(message);
  const Header header{token_out_, body.size()};
  outgoing_.append(reinterpret_cast<const char*>(&header), sizeof header).append(body);
  if (const auto written = write_some(); !written) return end_soon(written.error());
  resume();
}

Result<Descriptor> Channel::release() {
  subscription_.reset();
  CANDOR_TRY(write_some());
  if (!outgoing_.empty()) {
    return fail(Code::out_of_resources, "handing the control channel to the tcp link",
                "the kernel has no room for a short message on a new socket");
  }
  // Thousands of idle connections would each send probes.
  keep_alive(socket_, false);
  return std::move(socket_);
}

// The two ends take turns, so there is nothing to read while there is something to write.
void Channel::resume() {
  const auto ready = outgoing_.empty() ? EventLoop::Ready::to_read : EventLoop::Ready::to_write;
  if (waiting_ == ready) return;
  subscription_.reset();
  auto watch = loop_.watch(socket_.get(), ready, [this] { on_ready(); });
  if (!watch) return end_soon(watch.error());
  subscription_ = std::move(*watch);
  waiting_ = ready;
}

void Channel::on_ready() {
  if (!outgoing_.empty()) {
    const auto written = write_some();
    return written ? resume() : end_soon(written.error());
  }
  const auto whole = read_some();
  if (!whole) return end_soon(whole.error());
  if (*whole) Handler{handler_}(decode_message(incoming_));
}

Result<> Channel::write_some() {
  if (outgoing_.empty()) return {};
  return send_some(socket_, outgoing_).map([this](size_t count) { outgoing_.erase(0, count); });
}

// True when `incoming_` holds a whole message. Nothing is allocated before the token is checked.
Result<bool> Channel::read_some() {
  if (!has_header_) incoming_.resize(sizeof(Header));
  auto count = receive_some(socket_, std::span(incoming_).subspan(filled_));
  CANDOR_TRY(count);
  filled_ += *count;
  if (filled_ < incoming_.size()) return false;
  filled_ = 0;
  if (std::exchange(has_header_, !has_header_)) return true;

  Header header{};
  std::memcpy(&header, incoming_.data(), sizeof header);
  if (header.token != token_in_ || header.length == 0 || header.length > longest_message) {
    return fail(Code::peer_unreachable, "checking the job's token",
                "something that is not part of this job is at the other end");
  }
  incoming_.resize(header.length);
  return read_some();
}

void Channel::end_soon(const Failure& failure) {
  waiting_.reset();
  subscription_ = loop_.after({}, [this, failure] { Handler{handler_}(Failed(failure)); });
}

}  // namespace candor::connmgr
