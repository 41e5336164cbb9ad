// An open device. Its thread does what an adapter does unasked: it retries, and raises events.
#pragma once

#include <thread>
#include <vector>

#include "tests/simulator/fabric/fabric.h"
#include "tests/simulator/library/calls.h"
#include "tests/simulator/library/event_queue.h"
#include "tests/simulator/library/pages.h"
#include "tests/simulator/library/spin_lock.h"

namespace simulator {

class SendQueue;

struct Device : ibv_device {
  std::array<std::byte, 256> provider_data{};  // libmlx5 looks here to see if the device is its own
  const Adapter* adapter = nullptr;
};

// What comes before the ibv_context in a verbs_context. It offers no extended operation, but libefa
// takes it for granted.
struct Extensions {
  std::array<std::byte, offsetof(verbs_context, sz)> operations{};
  size_t size = sizeof(verbs_context);
};

class Context : Extensions, public ibv_context {
 public:
  explicit Context(Device& opened);
  ~Context();

  const Adapter& adapter() const { return endpoint.adapter; }

  // These need `calls`.
  void note_stalled(SendQueue& queue);
  void forget_stalled(SendQueue& queue);
  void retry_stalled();
  void forget_events(const void* subject);

  bool has_stalled() const { return has_stalled_; }

  // Guards everything of this context's that only its own process sees. Taken before any
  // endpoint's mutex.
  SpinLock calls;
  Endpoint& endpoint;
  EventQueue events;
  PinTable pins;

 private:
  void serve(const std::stop_token& stop);
  void relay_notices();
  bool announce_timed_faults();

  std::vector<SendQueue*> stalled_;
  std::atomic<bool> has_stalled_ = false;
  int64_t announced_ms_;
  std::jthread thread_;
};

inline Context& context_of(ibv_context* context) { return *static_cast<Context*>(context); }

struct Domain : ibv_pd, Used {
  explicit Domain(Context& owner) : ibv_pd{&owner} {}
};

// A share of something that the adapter has only so much of.
class Holding {
 public:
  Holding(Context& owner, Resource resource, uint64_t amount = 1)
      : endpoint_(owner.endpoint), resource_(resource), amount_(amount) {
    require(fabric().take(endpoint_, resource_, amount_), ENOMEM);
  }
  Holding(const Holding&) = delete;
  ~Holding() { fabric().give_back(endpoint_, resource_, amount_); }

 private:
  Endpoint& endpoint_;
  Resource resource_;
  uint64_t amount_;
};

template <typename Action>
int call(ibv_context* context, Action action) {
  const std::lock_guard guard(context_of(context).calls);
  return attempt(action);
}

template <typename T, typename... Arguments>
T* create(ibv_context* context, Arguments&&... arguments) {
  T* object = nullptr;
  call(context, [&] { object = new T(context_of(context), arguments...); });
  return object;
}

template <typename T, typename Handle>
int destroy(Handle* handle) {
  return call(handle->context, [object = static_cast<T*>(handle)] {
    if constexpr (std::is_base_of_v<Used, T>) require(object->users == 0, EBUSY);
    delete object;
  });
}

// For an object that events can be about. It waits without `calls`, which whoever is handling such
// an event may need.
template <typename T, typename Handle>
int destroy_subject(Handle* handle, EventQueue* more_events = nullptr) {
  if constexpr (std::is_base_of_v<Used, T>) {
    const auto check = [&] { require(static_cast<T*>(handle)->users == 0, EBUSY); };
    if (const int error = call(handle->context, check)) return error;
  }
  context_of(handle->context).events.retire(handle);
  if (more_events != nullptr) more_events->retire(handle);
  return destroy<T>(handle);
}

}  // namespace simulator
