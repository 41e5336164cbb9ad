#include "tests/simulator/library/event_queue.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>

#include <cstdio>

#include "tests/simulator/library/calls.h"

namespace simulator {
namespace {

// The members of the event's union that are pointers all point to the subject.
const void* subject_of(const ibv_async_event& event) { return event.element.cq; }

}  // namespace

ibv_context* context_of_subject(const ibv_async_event& event) {
  switch (event.event_type) {
    case IBV_EVENT_CQ_ERR: return event.element.cq->context;
    case IBV_EVENT_SRQ_LIMIT_REACHED: return event.element.srq->context;
    case IBV_EVENT_QP_FATAL:
    case IBV_EVENT_QP_REQ_ERR:
    case IBV_EVENT_QP_ACCESS_ERR:
    case IBV_EVENT_QP_LAST_WQE_REACHED: return event.element.qp->context;
    default: return nullptr;
  }
}

EventQueue::EventQueue() : readable_(eventfd(0, EFD_CLOEXEC)) {
  require(static_cast<bool>(readable_), errno);
}

void EventQueue::add(const ibv_async_event& event) {
  const std::lock_guard guard(mutex_);
  if (retired_.contains(subject_of(event))) return;
  events_.push_back(event);
  eventfd_write(descriptor(), 1);
}

std::optional<ibv_async_event> EventQueue::next() {
  std::unique_lock guard(mutex_);
  while (events_.empty()) {
    guard.unlock();
    if ((fcntl(descriptor(), F_GETFL) & O_NONBLOCK) != 0) {
      errno = EAGAIN;
      return std::nullopt;
    }
    pollfd wanted{descriptor(), POLLIN};
    if (poll(&wanted, 1, -1) < 0) return std::nullopt;
    guard.lock();
  }
  const ibv_async_event event = events_.front();
  events_.pop_front();
  clear_if_empty();
  if (context_of_subject(event) != nullptr) unacknowledged_.insert(subject_of(event));
  return event;
}

void EventQueue::acknowledge(const void* subject, unsigned count) {
  const std::lock_guard guard(mutex_);
  for (; count > 0 && unacknowledged_.contains(subject); --count) unacknowledged_.extract(subject);
  acknowledged_.notify_all();
}

void EventQueue::retire(const void* subject) {
  std::unique_lock guard(mutex_);
  retired_.insert(subject);
  if (std::erase_if(events_, [&](const auto& event) { return subject_of(event) == subject; }) > 0) {
    clear_if_empty();
  }
  const auto is_settled = [&] { return !unacknowledged_.contains(subject); };
  if (acknowledged_.wait_for(guard, std::chrono::seconds(5), is_settled)) return;
  std::fputs("simulator: destroying a queue waits for its event to be acknowledged\n", stderr);
  acknowledged_.wait(guard, is_settled);
}

void EventQueue::forget(const void* subject) {
  const std::lock_guard guard(mutex_);
  retired_.erase(subject);
}

void EventQueue::clear_if_empty() {
  eventfd_t count = 0;
  if (events_.empty()) eventfd_read(descriptor(), &count);
}

}  // namespace simulator
