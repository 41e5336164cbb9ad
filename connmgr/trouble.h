// Why a connection ended, as one end saw it.
#pragma once

#include <cstdint>

#include "diag/failure.h"

namespace candor::connmgr {

// An RDMA read or write that the other end's adapter would not serve. Its length is 0 if there was
// none.
struct RefusedAccess {
  uint64_t address = 0;
  uint32_t length = 0;
  uint64_t key = 0;
  bool is_write = false;
};

struct Trouble {
  Failure failure;
  bool first_hand = true;  // as opposed to the aftermath of something at the other end
  RefusedAccess refused;
};

}  // namespace candor::connmgr
