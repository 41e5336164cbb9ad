// libfabric, loaded only for CANDOR_LINK=ofi, and owning types for its objects.
#pragma once

#include <rdma/fabric.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_rma.h>

#include <memory>

#include "diag/settings.h"

namespace candor::link::ofi {

constexpr size_t longest_frame = size_t{16} << 10;  // what rxm sends in one piece

struct Close {
  template <typename T>
  void operator()(T* object) const {
    fi_close(&object->fid);
  }
};

template <typename T>
using Owned = std::unique_ptr<T, Close>;

// Before libfabric is loaded. Its own cache would patch libc, and two of its providers install
// signal handlers.
void disable_hooks();
// Likewise.
void expect_peers(int count);

// The first provider and domain that can carry the link, and that CANDOR_DEVICE allows.
Result<std::shared_ptr<fi_info>> choose_provider(const Settings& settings);
// "verbs;ofi_rxm on mlx5_0"
std::string describe(const fi_info& provider);

int open_fabric(const fi_info& provider, fid_fabric** fabric);

// For a call that gave a negative `status`.
Failed failed(Code code, ssize_t status, const std::string& call,
              SourceLocation location = SourceLocation::here());

}  // namespace candor::link::ofi
