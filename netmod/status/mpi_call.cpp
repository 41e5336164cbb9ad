#include "netmod/status/mpi_call.h"

#include <dlfcn.h>
#include <unwind.h>

#include <algorithm>
#include <array>

namespace candor {
namespace {

constexpr std::array blocking_prefixes{
    "MPI_Wait",         "MPI_Recv",     "MPI_Mrecv",       "MPI_Probe",         "MPI_Mprobe",
    "MPI_Send",         "MPI_Ssend",    "MPI_Rsend",       "MPI_Buffer_detach", "MPI_Barrier",
    "MPI_Bcast",        "MPI_All",      "MPI_Reduce",      "MPI_Gather",        "MPI_Scatter",
    "MPI_Scan",         "MPI_Exscan",   "MPI_Neighbor_",   "MPI_Comm_",         "MPI_Intercomm_",
    "MPI_Cart_",        "MPI_Graph_",   "MPI_Dist_graph_", "MPI_File_",         "MPI_Win_create",
    "MPI_Win_allocate", "MPI_Win_free", "MPI_Win_fence",   "MPI_Win_start",     "MPI_Win_complete",
    "MPI_Win_wait",     "MPI_Finalize"};

Dl_info locate(const void* address) {
  Dl_info place{};
  return dladdr(address, &place) != 0 ? place : Dl_info{};
}

struct Walk {
  const candor_host& host;
  const void* library = locate(reinterpret_cast<const void*>(host.name_wait)).dli_fbase;
  bool has_entered = false;
  const char* name = "";
};

// Stops at the first frame past MPICH, so the application's own are never unwound.
_Unwind_Reason_Code visit_frame(_Unwind_Context* frame, void* argument) {
  Walk& walk = *static_cast<Walk*>(argument);
  const auto* function = reinterpret_cast<const void*>(_Unwind_GetRegionStart(frame));
  const Dl_info place = locate(function);
  if (place.dli_fbase != walk.library) return walk.has_entered ? _URC_END_OF_STACK : _URC_NO_REASON;
  walk.has_entered = true;
  if (const char* wait = walk.host.name_wait(function)) {
    walk.name = wait;
  } else if (place.dli_saddr == function) {
    const char* name = place.dli_sname + (place.dli_sname[0] == 'P' ? 1 : 0);
    if (std::string_view(name).starts_with("MPI_")) walk.name = name;
  }
  return _URC_NO_REASON;
}

}  // namespace

std::string find_mpi_call(const candor_host& host) {
  Walk walk{host};
  _Unwind_Backtrace(visit_frame, &walk);
  return walk.name;
}

bool is_blocking_call(std::string_view call) {
  return std::ranges::any_of(blocking_prefixes,
                             [call](const char* prefix) { return call.starts_with(prefix); });
}

}  // namespace candor
