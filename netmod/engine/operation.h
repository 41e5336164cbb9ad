// An MPI operation, as reports and `candor status` name it.
#pragma once

#include <optional>

#include "netmod/candor.h"

namespace candor::engine {

struct Operation {
  candor_role role = CANDOR_SEND;
  int peer = CANDOR_ANY;
  uint64_t size = 0;                        // 0 for a receive that has not matched
  std::optional<candor_envelope> envelope;  // none for one-sided and partitioned operations
};

}  // namespace candor::engine
