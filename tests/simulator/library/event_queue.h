// Events that an application waits for on a file descriptor.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <set>

#include "diag/descriptor.h"
#include "tests/simulator/fabric/scenario.h"

namespace simulator {

// The context of the queue that the event is about, or null if it is about a port or a device.
ibv_context* context_of_subject(const ibv_async_event& event);

class EventQueue {
 public:
  EventQueue();

  // Readable exactly while there is an event.
  int descriptor() const { return readable_.get(); }

  void add(const ibv_async_event& event);
  // Blocks, unless the application has set O_NONBLOCK.
  std::optional<ibv_async_event> next();
  void acknowledge(const void* subject, unsigned count = 1);

  // Hands out no more events about the subject, and waits, as libibverbs does, until those that
  // were handed out are acknowledged.
  void retire(const void* subject);
  // The subject is gone, and another may take its address.
  void forget(const void* subject);

 private:
  void clear_if_empty();

  candor::Descriptor readable_;
  std::mutex mutex_;
  std::condition_variable acknowledged_;
  std::deque<ibv_async_event> events_;
  std::multiset<const void*> unacknowledged_;
  std::set<const void*> retired_;
};

}  // namespace simulator
