// Which MPI function the calling thread is in. MPICH does not tell a netmod, but the stack does.
#pragma once

#include <string>
#include <string_view>

#include "netmod/candor.h"

namespace candor {

// Such as "MPI_Recv"; empty if unknown. It takes a fraction of a millisecond.
std::string find_mpi_call(const candor_host& host);

// Whether the call polls only for as long as it needs another rank. A program can loop on any other
// call, such as MPI_Test, while it works or sleeps.
bool is_blocking_call(std::string_view call);

}  // namespace candor
