#include "diag/other_messages.h"

#include <array>

namespace candor {
namespace {

constexpr auto messages = std::to_array<OtherMessage>({
    {Code::bad_setting, "UCX", "unused environment variable"},
    {Code::buffer_freed_in_flight, "Open MPI",
     "Attempt to free memory that is still in use by an ongoing MPI communication"},
    {Code::config_mismatch, "Open MPI", "selected pml ob1, but peer"},
    {Code::launcher_mismatch, "Open MPI",
     "The application appears to have been direct launched using \"srun\""},
    {Code::launcher_mismatch, "Intel MPI", "PMI server not found"},
    {Code::link_lost, "Open MPI", "with status RETRY EXCEEDED ERROR"},
    {Code::link_lost, "UCX", "Transport retry count exceeded"},
    {Code::link_lost, "MVAPICH and NCCL", "Got completion with error 12"},
    {Code::memlock_low, "UCX", "Please set max locked memory (ulimit -l) to 'unlimited'"},
    {Code::memlock_low, "MVAPICH", "Cannot register vbuf region"},
    {Code::memlock_low, "Intel MPI over DAPL", "reg_mr Cannot allocate memory"},
    {Code::memlock_low, "NCCL", "Call to ibv_reg_mr failed"},
    {Code::memlock_low, "libibverbs", "Warning: RLIMIT_MEMLOCK is"},
    {Code::mtt_small, "Open MPI", "allow registering part of your physical memory"},
    {Code::mtt_small, "MVAPICH", "Cannot register vbuf region"},
    {Code::mtt_small, "Intel MPI over DAPL", "reg_mr Cannot allocate memory"},
    {Code::no_rdma, "librdmacm", "Fatal: no RDMA devices found"},
    {Code::no_rdma, "librdmacm", "Fatal: unable to get RDMA device list"},
    {Code::no_rdma, "libibverbs", "no userspace device-specific driver found"},
    {Code::no_rdma, "Intel MPI over DAPL", "dapl fabric is not available"},
    {Code::no_rdma, "MPICH and Intel MPI over libfabric", "OFI addrinfo() failed"},
    {Code::no_rdma, "NCCL", "NET/IB : No device found"},
    {Code::out_of_resources, "NCCL", "Call to ibv_create_qp failed"},
    {Code::path_failed, "Open MPI", "error modifing QP to RTR"},
    {Code::path_failed, "Open MPI", "with status RETRY EXCEEDED ERROR"},
    {Code::path_failed, "UCX", "Transport retry count exceeded"},
    {Code::path_failed, "MVAPICH and NCCL", "Got completion with error 12"},
    {Code::path_failed, "NCCL", "Call to ibv_modify_qp failed"},
    {Code::mtu_mismatch, "UCX", "Transport retry count exceeded"},
    {Code::peer_died, "MPICH and Intel MPI",
     "BAD TERMINATION OF ONE OF YOUR APPLICATION PROCESSES"},
    {Code::peer_died, "Open MPI", "mpirun noticed that process rank"},
    {Code::peer_unreachable, "Open MPI", "failed to TCP connect to a peer MPI process"},
    {Code::peer_unreachable, "Open MPI",
     "At least one pair of MPI processes are unable to reach each other"},
    {Code::peer_unreachable, "Open MPI", "received unexpected process identifier"},
    {Code::pkey_mismatch, "UCX", "there is no valid pkey to use on"},
    {Code::port_down, "Open MPI", "there are no active ports detected"},
    {Code::no_subnet_manager, "Open MPI", "there are no active ports detected"},
    {Code::registration_failed, "NCCL", "Call to ibv_reg_mr failed"},
    {Code::remote_access, "Open MPI", "with status REMOTE ACCESS ERROR"},
    {Code::remote_access, "MVAPICH and NCCL", "Got completion with error 10"},
    {Code::remote_access, "MVAPICH", "Got FATAL event"},
    {Code::remote_access, "UCX", "Remote access error on"},
    {Code::stall, "PyTorch over NCCL", "Watchdog caught collective operation timeout"},
});

}  // namespace

std::span<const OtherMessage> other_messages() { return messages; }

}  // namespace candor
