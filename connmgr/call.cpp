#include "connmgr/call.h"

#include <fmt/ranges.h>

#include "connmgr/local_socket.h"
#include "connmgr/socket.h"

namespace candor::connmgr {
namespace {

using namespace std::chrono_literals;

constexpr auto first_connect_timeout = 2s;
constexpr auto first_redial_delay = 20ms;

}  // namespace

Clock::duration with_jitter(Clock::duration delay) {
  const auto noise = static_cast<uint64_t>(Clock::now().time_since_epoch().count()) * 2654435761U;
  return delay + Clock::duration(noise % delay.count());
}

Failure peer_died(int peer, const std::string& evidence, Failure failure) {
  failure.code = Code::peer_died;
  failure.summary = fmt::format("rank {} ended without calling MPI_Finalize", peer);
  failure.cause = fmt::format("rank {} is no longer running; the network is not at fault", peer);
  failure.checked = failure.checked.empty() ? evidence : evidence + "; " + failure.checked;
  failure.fix.clear();
  return failure;
}

Call::Call(EventLoop& loop, const Self& self, const Card& callee, ControlMessage message,
           int rounds, Handler handler)
    : loop_(loop),
      callee_(callee),
      message_(std::move(message)),
      rounds_(rounds),
      handler_(std::move(handler)) {
  callee_.addresses = addresses_to_try(callee.addresses, self.interfaces);
  // Containers on the host's own network differ in name but share every address.
  if (callee.network_id == self.card.network_id || callee_.addresses.empty()) {
    callee_.addresses = {IpAddress::loopback()};
  }
  try_address();
}

void Call::try_address() {
  const IpAddress& address = callee_.addresses[failures_.size()];
  auto socket = callee_.local_name.empty() ? start_connect(address, callee_.port)
                                           : connect_locally(callee_.local_name);
  if (!socket) return address_failed(socket.error());
  socket_ = std::move(*socket);
  auto watch = loop_.watch(socket_.get(), EventLoop::Ready::to_write, [this] { on_connected(); });
  if (!watch) return address_failed(watch.error());
  watch_ = std::move(*watch);
  const auto timeout = first_connect_timeout * (1 << round_);
  timer_ = loop_.after(timeout, [this, &address, timeout] {
    address_failed({.code = Code::peer_unreachable,
                    .step = fmt::format("connect({} port {}) got no reply in {} s", address.text(),
                                        callee_.port, timeout.count()),
                    .cause = "timed out, as when a firewall drops the packets"});
  });
}

// There is no deadline from here on: a rank that is stopped answers when it is continued.
void Call::on_connected() {
  watch_.reset();
  timer_.reset();
  const auto connected = finish_connect(socket_, callee_.addresses[failures_.size()], callee_.port);
  if (!connected) return address_failed(connected.error());
  channel_ =
      std::make_unique<Channel>(loop_, std::move(socket_), callee_.token, Channel::Side::caller);
  channel_->on_message([this](Result<ControlMessage> answer) {
    if (!answer) return address_failed(answer.error());
    Handler{handler_}(
        Answer{std::move(channel_), std::move(*answer), callee_.addresses[failures_.size()]});
  });
  channel_->send(message_);
}

void Call::address_failed(const Failure& failure) {
  failures_.push_back(failure);
  watch_.reset();
  socket_ = {};
  channel_.reset();
  Clock::duration delay{};
  if (failures_.size() == callee_.addresses.size()) {
    // A rank listens before its card is out, so a refusal will not pass.
    const bool refused = round_ != 0 && std::ranges::all_of(failures_, [](const Failure& each) {
                           return each.error_number == ECONNREFUSED;
                         });
    if (++round_ == rounds_ || refused) {
      timer_ = loop_.after({}, [this] { give_up(); });
      return;
    }
    failures_.clear();
    delay = with_jitter(first_redial_delay * (1 << round_));
  }
  timer_ = loop_.after(delay, [this] { try_address(); });
}

void Call::give_up() {
  Failure failure = failures_.front();
  if (failure.code != Code::out_of_resources) {
    std::vector<std::string> outcomes;
    for (size_t i = 0; i < failures_.size(); ++i) {
      outcomes.push_back(fmt::format("{} ({})", callee_.addresses[i].text(), failures_[i].cause));
    }
    failure.code = Code::peer_unreachable;
    failure.step += fmt::format(", in each of {} tries", round_);
    failure.cause = fmt::format("no address worked: {}", fmt::join(outcomes, ", "));
  }
  Handler{handler_}(Failed(failure));
}

}  // namespace candor::connmgr
