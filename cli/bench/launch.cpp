#include "cli/bench/launch.h"
#include "diag/system_facts.h"

#include <fmt/ranges.h>

#include <cstdlib>

namespace candor::cli::bench {
namespace {

struct Settings {
  Environment always;
  Environment tcp;
  Environment loopback;  // With `tcp`, on one host.
  Environment verbs;
};

// "rc" and "ud" let UCX take its accelerated drivers where an adapter has them.
constexpr const char* ucx_rdma_transports = "rc,ud,self";

Settings ofi_settings(Environment always) {
  return {.always = std::move(always),
          .tcp = {{"FI_PROVIDER", "tcp"}},
          .loopback = {{"FI_TCP_IFACE", "lo"}},
          // Without a universe size, it does not start on Soft-RoCE.
          .verbs = {{"FI_PROVIDER", "verbs;ofi_rxm"}, {"FI_UNIVERSE_SIZE", "16"}}};
}

Settings open_mpi_settings() {
  return {.always = {{"OMPI_ALLOW_RUN_AS_ROOT", "1"}, {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"}},
          .tcp = {{"OMPI_MCA_pml", "ob1"}, {"OMPI_MCA_btl", "tcp,self"}, {"OMPI_MCA_osc", "^ucx"}},
          .loopback = {{"OMPI_MCA_btl_tcp_if_include", "lo"}},
          .verbs = {{"OMPI_MCA_pml", "ucx"},
                    {"OMPI_MCA_osc", "ucx"},
                    {"OMPI_MCA_opal_common_ucx_tls", "any"},
                    {"OMPI_MCA_opal_common_ucx_devices", "any"},
                    {"UCX_TLS", ucx_rdma_transports}}};
}

// What Intel's own activation scripts set, for oneAPI's layouts and then for conda's.
Environment intel_environment(const fs::path& prefix) {
  // Its collectives would otherwise use shared memory, whatever the fabric.
  Environment environment{{"I_MPI_ROOT", prefix},
                          {"I_MPI_FABRICS", "ofi"},
                          {"I_MPI_COLL_INTRANODE", "pt2pt"},
                          {"I_MPI_PIN", "0"}};
  for (const char* place : {"opt/mpi/libfabric/lib", "libfabric/lib", "lib"}) {
    const fs::path libfabric = prefix / place;
    if (!is_folder(libfabric)) continue;
    environment["FI_PROVIDER_PATH"] =
        is_folder(libfabric / "prov") ? libfabric / "prov" : libfabric;
    auto& library_path = environment["LD_LIBRARY_PATH"] = libfabric;
    const std::string inherited = environment_variable("LD_LIBRARY_PATH");
    if (!inherited.empty()) library_path += ":" + inherited;
    break;
  }
  return environment;
}

Settings settings_of(Stack stack, const fs::path& prefix) {
  const Environment::value_type no_shared_memory{"MPIR_CVAR_NOLOCAL", "1"};
  switch (stack) {
    case Stack::candor:
      return {.always = {no_shared_memory},
              .tcp = {{"CANDOR_LINK", "tcp"}},
              .verbs = {{"CANDOR_LINK", "verbs"}}};
    case Stack::mpich_ofi: return ofi_settings({no_shared_memory, {"MPIR_CVAR_CH4_NETMOD", "ofi"}});
    case Stack::mpich_ucx:
      return {.always = {no_shared_memory, {"MPIR_CVAR_CH4_NETMOD", "ucx"}},
              .tcp = {{"UCX_TLS", "tcp,self"}},
              .loopback = {{"UCX_NET_DEVICES", "lo"}},
              .verbs = {{"UCX_TLS", ucx_rdma_transports}}};
    case Stack::open_mpi: return open_mpi_settings();
    case Stack::intel_mpi: return ofi_settings(intel_environment(prefix));
    case Stack::unknown: break;
  }
  return {.always = {no_shared_memory}};  // Most other MPIs descend from MPICH.
}

Words mpiexec_words(Stack stack, const Install& install, const Words& hosts, int ranks) {
  Words words{install.mpiexec, "-n", std::to_string(ranks)};
  const auto host_list = fmt::to_string(fmt::join(hosts, ","));
  if (stack == Stack::open_mpi) {
    // The ranks bind themselves, in the same way on every side.
    words.insert(words.end(), {"--bind-to", "none", "--oversubscribe"});
    if (!hosts.empty()) words.insert(words.end(), {"--host", host_list, "--map-by", "node"});
  } else if (!hosts.empty()) {
    words.insert(words.end(), {"-hosts", host_list, "-ppn", "1"});
  }
  return words;
}

}  // namespace

Command launch_command(Stack stack, const Install& install, const Placement& placement, int ranks) {
  Settings settings = settings_of(stack, install.prefix);
  Command command{placement.launcher, settings.always};
  if (command.words.empty()) command.words = mpiexec_words(stack, install, placement.hosts, ranks);
  if (placement.link == Link::verbs) command.environment.merge(settings.verbs);
  if (placement.link == Link::tcp) command.environment.merge(settings.tcp);
  if (placement.link == Link::tcp && placement.one_host)
    command.environment.merge(settings.loopback);
  // Open MPI hands only its own variables to other hosts.
  if (stack == Stack::open_mpi && placement.launcher.empty() && placement.link == Link::verbs) {
    command.words.insert(command.words.end(), {"-x", "UCX_TLS"});
  }
  return command;
}

}  // namespace candor::cli::bench
