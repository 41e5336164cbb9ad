#include "diag/catalogue.h"

#include <algorithm>
#include <array>

namespace candor {
namespace {

constexpr auto entries = std::to_array<CatalogueEntry>({
    {Code::bad_setting, "bad-setting", "a setting is not understood",
     "(user) correct or remove the setting; 'candor config' lists them all",
     "Candor reads every variable whose name starts with CANDOR_, and etc/candor.conf in its "
     "install. An unknown name is a warning. A value that is not allowed stops the job in "
     "MPI_Init."},
    {Code::buffer_freed_in_flight, "buffer-freed-in-flight",
     "a buffer was freed or changed while its transfer was running",
     "(programmer) wait for the request before freeing or reusing its buffer",
     "MPI owns a buffer from the start of an operation until its request completes. If the pages "
     "were already pinned, the transfer ends from them with a warning; if not, it fails with "
     "MPI_ERR_BUFFER. A change to a send buffer is noticed in its first and last 64 bytes, or "
     "anywhere with CANDOR_CHECK=buffers."},
    {Code::buffering_raised, "buffering-raised",
     "the program depends on MPI buffering a very large amount of unreceived messages",
     "(programmer) post receives earlier, or use non-blocking sends",
     "A rank keeps messages that arrive before their receives, up to CANDOR_UNMATCHED_LIMIT; past "
     "that, senders wait. The job stopped moving in that state, so Candor doubled the limit. The "
     "program is not portable, since MPI promises no buffering."},
    {Code::config_mismatch, "config-mismatch", "two ranks are set up in ways that cannot talk",
     "(user) run every rank with the same Candor install and the same CANDOR_LINK",
     "Two ranks run different versions of Candor, or have strict settings that exclude each "
     "other."},
    {Code::launcher_mismatch, "launcher-mismatch",
     "the launcher started several tasks, but did not join them into one MPI job",
     "(user) start the program with 'srun --mpi=pmi2', or with this install's mpiexec",
     "Ranks find each other through the launcher's process management interface (PMI). Without it "
     "each task would run alone as rank 0 of 1. CANDOR_SINGLETONS=allow permits that on purpose."},
    {Code::link_lost, "link-lost", "a connection broke while it was in use",
     "(administrator) check the cables, switch and port counters between the two hosts",
     "The adapter or the kernel gave up on a connection that had been working, though the rank at "
     "its other end was not found dead. Candor replaces a broken queue pair and sends again what "
     "was missed, over TCP if need be, so that is only a warning. It is an error if a TCP "
     "connection took undelivered bytes with it."},
    {Code::memlock_low, "memlock-low", "the limit on locked memory is too low for RDMA",
     "(administrator) set the memlock limit of the job's launcher to unlimited",
     "RDMA pins memory, which counts against 'ulimit -l'. Ranks inherit that limit from whatever "
     "started them, such as slurmd or sshd, so it can differ from a login shell's. Candor copies "
     "more, or uses TCP, to stay within it."},
    {Code::mtt_small, "mtt-small", "the adapter can register only part of this host's memory",
     "(administrator, on a drained node) enlarge the adapter's memory translation table",
     "mlx4 and mthca adapters map registered pages through a table of fixed size, which all ranks "
     "on the host share. Candor stays within each rank's share by registering less at a time, "
     "which is slower."},
    {Code::mtu_mismatch, "mtu-mismatch", "full-size RDMA packets are lost between two hosts",
     "(administrator) give every switch port between the hosts an MTU as large as the adapters'",
     "Small packets cross the path, but packets of the size that both ports allow do not. Candor "
     "finds the largest size that does, and uses that."},
    {Code::no_rdma, "no-rdma", "RDMA is not available",
     "(administrator) run 'candor doctor' on that host, which names the missing layer; (user) set "
     "CANDOR_LINK=tcp if this cluster has no RDMA",
     "A rank found no usable RDMA port, so its traffic to other hosts goes over TCP. The report's "
     "cause says which layer is missing: libibverbs, the kernel's stack, the adapter, its provider "
     "library, its device node or an active port. An adapter without plain reliable connections "
     "may work through libfabric, with CANDOR_LINK=ofi."},
    {Code::no_subnet_manager, "no-subnet-manager", "the InfiniBand fabric has no subnet manager",
     "(administrator) start a subnet manager, such as opensm, on a switch or one host",
     "A port's link is up, but it stays in the state INIT until a subnet manager gives it an "
     "address. No other port of that host is usable, so its traffic goes over TCP."},
    {Code::out_of_resources, "out-of-resources", "the system refused something that Candor needs",
     "(user) check the job's limits with 'ulimit -a', and the host's free memory",
     "A call for memory, a descriptor, a port, a thread or one of the adapter's queues failed. The "
     "report's step shows the call and its arguments. A rank that runs out of heap memory ends "
     "the job, even under MPI_ERRORS_RETURN. One that has no descriptor for a caller warns, and "
     "goes on trying."},
    {Code::outside_window, "outside-window", "a put or get reaches outside its window",
     "(programmer) check the displacement, its unit, and the size that the target gave its window",
     "The target of a contiguous MPI_Put or MPI_Get found that some of the bytes are not in the "
     "window, or are not attached to a dynamic one. Candor refuses to touch them, where other MPI "
     "libraries may overwrite the target's memory."},
    {Code::path_failed, "path-failed", "RDMA does not work between two ranks",
     "(administrator) test the two ports with 'ibv_rc_pingpong'; (user) choose another with "
     "CANDOR_DEVICE or CANDOR_GID_INDEX",
     "Both ranks have RDMA ports, but no pair of them could be connected, or the connection "
     "carried no packet. Candor proves each new path with a packet of each size. It tries up to "
     "four paths, and then that pair of ranks uses TCP."},
    {Code::peer_died, "peer-died", "a rank ended without calling MPI_Finalize",
     "(user) look for that rank's own error, or for an out-of-memory kill on its host",
     "The connection to a rank closed before that rank had entered MPI_Finalize. The network is "
     "not at fault."},
    {Code::peer_silent, "peer-silent", "a rank took a connection but does not answer",
     "(user) check whether that rank is stopped or in a debugger",
     "The peer's host accepted a TCP connection, but the peer has not answered for a minute. "
     "Candor goes on waiting, since a stopped process answers when it is continued. The same "
     "warning is given when a rank that others are waiting for cannot be called at all."},
    {Code::peer_unreachable, "peer-unreachable", "a rank cannot be reached over TCP",
     "(user) choose the cluster's network with CANDOR_IFACE, or ports that the firewall allows "
     "with CANDOR_PORT_RANGE",
     "Every connection, RDMA included, starts with a TCP call to the peer. The report's cause "
     "lists each address that was tried. 'Connection refused' means that the rank has ended or "
     "that a firewall rejects the port; a timeout usually means that a firewall drops it."},
    {Code::pkey_mismatch, "pkey-mismatch", "two hosts share no InfiniBand partition",
     "(administrator) in the subnet manager's partitions.conf, put both hosts in one partition, "
     "one or both as full members; (user) check CANDOR_PKEY",
     "Two ports can talk only if their tables hold the same partition key and one is a full "
     "member, which the key's top bit shows. Such a pair of ranks uses TCP."},
    {Code::port_down, "port-down", "the adapter has no port that is up",
     "(administrator) check the cable and the switch port, and see 'ibv_devinfo'",
     "Candor passes over a port that is down without a word while another will do. This host has "
     "none left, so its traffic goes over TCP until one comes up."},
    {Code::protocol_error, "protocol-error", "a rank sent something that makes no sense",
     "(programmer) look for writes out of bounds in either rank; if there are none, report this "
     "to Candor's maintainers",
     "A frame, record or control message failed a check. Candor stops rather than deliver data "
     "that may be wrong."},
    {Code::registration_failed, "registration-failed",
     "memory could not be registered with the adapter",
     "(administrator) check the memlock limit and the adapter's messages in 'dmesg'",
     "The kernel refused to pin a buffer for a reason other than a known limit."},
    {Code::remote_access, "remote-access", "an adapter refused access to a buffer",
     "(administrator) look for the adapter's messages in 'dmesg' on the buffer's host, and check "
     "its firmware",
     "An RDMA read or write names a buffer by address and key, and the adapter that holds the "
     "buffer "
     "refused it. The report joins the request with what the buffer's rank knows of that key. "
     "Candor connects again and redoes the transfer with a fresh key."},
    {Code::stall, "stall", "ranks are waiting for each other, and nothing moves",
     "(programmer) make the sends and receives in the cycle match",
     "Each rank in a cycle has waited inside MPI for the next for CANDOR_STALL_SECONDS, and none "
     "has sent or received anything meanwhile. A wait for a rank that is computing is no stall. "
     "The job goes on waiting unless CANDOR_STALL_ACTION=abort."},
});

constexpr bool is_indexed_by_code() {
  for (size_t i = 0; i < entries.size(); ++i) {
    if (static_cast<size_t>(entries[i].code) != i) return false;
  }
  return true;
}
static_assert(is_indexed_by_code());

}  // namespace

std::span<const CatalogueEntry> catalogue() { return entries; }

const CatalogueEntry& describe(Code code) { return entries[static_cast<size_t>(code)]; }

std::optional<Code> code_named(std::string_view name) {
  const auto* entry = std::ranges::find(entries, name, &CatalogueEntry::name);
  if (entry == entries.end()) return std::nullopt;
  return entry->code;
}

}  // namespace candor
