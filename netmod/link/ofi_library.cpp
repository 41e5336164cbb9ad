#include "netmod/link/ofi_library.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <boost/algorithm/string/predicate.hpp>
#include <cstdlib>

namespace candor::link::ofi {
namespace {

constexpr const char* file_name = "libfabric.so.1";
constexpr uint32_t interface_version = FI_VERSION(1, 9);

struct Library {
  decltype(&fi_getinfo) getinfo;
  decltype(&fi_dupinfo) dupinfo;
  decltype(&fi_freeinfo) freeinfo;
  decltype(&fi_fabric) fabric;
  decltype(&fi_strerror) strerror;
} library;

Result<> load() {
  disable_hooks();
  void* handle = dlopen(file_name, RTLD_NOW);
  const auto resolve = [handle]<typename Function>(Function& into, const char* name) {
    return (into = reinterpret_cast<Function>(dlsym(handle, name))) != nullptr;
  };
  if (handle != nullptr && resolve(library.getinfo, "fi_getinfo") &&
      resolve(library.dupinfo, "fi_dupinfo") && resolve(library.freeinfo, "fi_freeinfo") &&
      resolve(library.fabric, "fi_fabric") && resolve(library.strerror, "fi_strerror")) {
    return {};
  }
  return Failed({.code = Code::no_rdma,
                 .step = fmt::format("dlopen({}): {}", file_name, dlerror()),
                 .cause = "libfabric is not installed",
                 .fix = "(administrator) install libfabric 1.9 or later on the compute nodes"});
}

}  // namespace

void disable_hooks() {
  setenv("FI_MR_CACHE_MONITOR", "disabled", 1);
  setenv("FI_MR_CACHE_MAX_COUNT", "0", 1);
  setenv("IPATH_NO_BACKTRACE", "1", 0);
  setenv("HFI_NO_BACKTRACE", "1", 0);
}

// Past its default, ofi_rxm's completion queues can overrun.
void expect_peers(int count) {
  constexpr int default_universe = 256;
  if (count > default_universe) setenv("FI_UNIVERSE_SIZE", std::to_string(count).c_str(), 0);
}

Result<std::shared_ptr<fi_info>> choose_provider(const Settings& settings) {
  CANDOR_TRY(load());
  const std::shared_ptr<fi_info> hints(library.dupinfo(nullptr), library.freeinfo);
  if (!hints) return failed(Code::out_of_resources, -FI_ENOMEM, "fi_dupinfo()");
  hints->caps = FI_MSG | FI_RMA | FI_REMOTE_COMM;
  hints->mode = FI_CONTEXT | FI_CONTEXT2;
  hints->ep_attr->type = FI_EP_RDM;
  hints->tx_attr->op_flags = FI_DELIVERY_COMPLETE;
  hints->domain_attr->threading = FI_THREAD_DOMAIN;
  hints->domain_attr->resource_mgmt = FI_RM_ENABLED;
  hints->domain_attr->mr_mode =
      FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_ENDPOINT;

  fi_info* first = nullptr;
  const int status = library.getinfo(interface_version, nullptr, nullptr, 0, hints.get(), &first);
  const std::shared_ptr<fi_info> all(first, library.freeinfo);
  std::multimap<size_t, fi_info*> allowed;
  for (fi_info* each = first; each != nullptr; each = each->next) {
    const auto rank = settings.devices.rank(
        [each](const std::string& item) { return boost::iequals(item, each->domain_attr->name); });
    // efa-direct gives the limit of its reads here, and sends no more than a packet.
    const bool carries_frames = each->ep_attr->max_msg_size >= longest_frame &&
                                each->fabric_attr->name != std::string_view("efa-direct");
    if (rank && carries_frames) allowed.emplace(*rank, each);
  }
  if (!allowed.empty()) return std::shared_ptr<fi_info>(all, allowed.begin()->second);
  Failed none = failed(Code::no_rdma, status != 0 ? status : -FI_ENODATA,
                       "fi_getinfo(FI_EP_RDM, FI_MSG | FI_RMA)");
  none.value().cause = status != 0 ? "libfabric has no provider here with reliable messages and RMA"
                                   : "CANDOR_DEVICE leaves out each of libfabric's domains";
  none.value().fix =
      "(user) compare FI_PROVIDER and CANDOR_DEVICE with what 'fi_info -t FI_EP_RDM' lists";
  return none;
}

std::string describe(const fi_info& provider) {
  return fmt::format("{} on {}", provider.fabric_attr->prov_name, provider.domain_attr->name);
}

int open_fabric(const fi_info& provider, fid_fabric** fabric) {
  return library.fabric(provider.fabric_attr, fabric, nullptr);
}

// libfabric's numbers are errno's, up to FI_ERRNO_OFFSET.
Failed failed(Code code, ssize_t status, const std::string& call, SourceLocation location) {
  const auto error = static_cast<int>(-status);
  Failed failure = call_failed(code, error, call, location);
  if (error >= FI_ERRNO_OFFSET)
    failure.value().cause = fmt::format("{} (error {})", library.strerror(error), error);
  return failure;
}

}  // namespace candor::link::ofi
