// What all verbs calls share: how they fail, and how objects depend on each other.
#pragma once

#include <atomic>
#include <cerrno>
#include <new>

#include "tests/simulator/fabric/counters.h"

namespace simulator {

// Thrown by a constructor, and turned into errno before it leaves the library.
struct Refusal {
  int error;
};

inline void require(bool condition, int error = EINVAL) {
  if (!condition) throw Refusal{error};
}

// Returns 0 or the error, which is also left in errno.
template <typename Action>
int attempt(Action action) {
  try {
    action();
    return 0;
  } catch (const Refusal& refusal) {
    return errno = refusal.error;
  } catch (const std::bad_alloc&) {
    return errno = ENOMEM;
  }
}

// Stops at the first request that is refused, and points `refused` at it.
template <typename Request, typename Post>
int post_each(Counters& counters, Request* request, Request** refused, Post post) {
  for (; request != nullptr; request = request->next) {
    if (const int error = post(*request)) {
      if (error == ENOMEM) ++std::atomic_ref(counters.queue_overruns);
      *refused = request;
      return error;
    }
  }
  return 0;
}

// An object that cannot be destroyed while others use it.
struct Used {
  int users = 0;
};

class Use {
 public:
  explicit Use(Used* used) : used_(used) {
    if (used_ != nullptr) ++used_->users;
  }
  Use(const Use&) = delete;
  ~Use() {
    if (used_ != nullptr) --used_->users;
  }

 private:
  Used* used_;
};

}  // namespace simulator
