// What the cache needs of an adapter.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "diag/failure.h"

namespace candor::regcache {

// A set of rights. As in verbs, local reads are always allowed, and remote writes need local ones.
enum class Access : unsigned {
  local_read = 0,
  local_write = 1,
  remote_read = 2,
  remote_write = 4 | local_write,
};

constexpr Access operator|(Access left, Access right) {
  return static_cast<Access>(static_cast<unsigned>(left) | static_cast<unsigned>(right));
}

constexpr bool allows(Access granted, Access wanted) { return (granted | wanted) == granted; }

// A registration, which ends when this is destroyed.
class Pinned {
 public:
  virtual ~Pinned() = default;

  uint64_t local_key = 0;
  uint64_t remote_key = 0;
  uintptr_t origin = 0;  // of the addresses that peers use, for an adapter that takes offsets
};

class Registrar {
 public:
  virtual ~Registrar() = default;

  // A Failure holds errno in `error_number`.
  virtual Result<std::unique_ptr<Pinned>> pin(void* address, size_t length, Access access) = 0;
};

}  // namespace candor::regcache
