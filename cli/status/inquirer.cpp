#include "cli/status/inquirer.h"

#include <mutex>

#include "cli/interrupt.h"
#include "connmgr/socket.h"

namespace candor::cli::status {
namespace {

using namespace std::chrono_literals;
using connmgr::RankState;

constexpr size_t wanted_calls = 512;
constexpr int call_rounds = 2;

tl::unexpected<std::string> explain(const Failure& failure) {
  return fail("{}: {}", failure.step, failure.cause);
}

}  // namespace

void Inquirer::ask(connmgr::Card card, connmgr::Inquiry inquiry, Handler handler) {
  unasked_.push_back({std::move(card), std::move(inquiry), std::move(handler)});
}

Result<void> Inquirer::finish() {
  auto card = connmgr::make_card();
  if (!card) return explain(card.error());
  auto interfaces = connmgr::list_interfaces();
  if (!interfaces) return explain(interfaces.error());
  auto loop = connmgr::EventLoop::create(lock_);
  if (!loop) return explain(loop.error());
  self_ = {.card = *card, .interfaces = *interfaces};
  loop_ = std::move(*loop);
  most_calls_ = std::clamp<size_t>(connmgr::make_room_for_sockets(wanted_calls), 1, wanted_calls);

  place_calls();
  std::optional<Failure> broken;
  const auto started = loop_->start([] {}, [&](const Failure& failure) { broken = failure; });
  if (!started) return explain(started.error());
  const auto is_over = [&] {
    const std::lock_guard guard(lock_);
    return broken || asked_.empty();
  };
  while (!is_over() && !interrupted()) std::this_thread::sleep_for(10ms);
  loop_->stop();
  if (broken) return explain(*broken);
  if (!asked_.empty()) return fail("interrupted");
  return {};
}

void Inquirer::place_calls() {
  while (!unasked_.empty() && asked_.size() < most_calls_) {
    const auto question = unasked_.begin();
    asked_.splice(asked_.end(), unasked_, question);
    question->deadline = loop_->after(
        std::chrono::duration_cast<Clock::duration>(patience_),
        [this, question] { settle(question, fail("no answer in {:g} s", patience_.count())); });
    question->call = std::make_unique<connmgr::Call>(
        *loop_, self_, question->card, question->inquiry, call_rounds,
        [this, question](candor::Result<connmgr::Call::Answer> answer) {
          if (!answer) return settle(question, fail("{}", answer.error().cause));
          auto* state = std::get_if<RankState>(&answer->message);
          if (state == nullptr) return settle(question, fail("its answer is not a rank's state"));
          settle(question, std::move(*state));
        });
  }
}

void Inquirer::settle(Questions::iterator question, Result<RankState> answer) {
  const Handler handler = std::move(question->handler);
  asked_.erase(question);
  handler(std::move(answer));
  place_calls();
}

}  // namespace candor::cli::status
