// The providers that libfabric offers here, which show fabrics that have no plain verbs.
#include <fmt/ranges.h>

#include <dlfcn.h>
#include <rdma/fabric.h>

#include <algorithm>

#include "cli/doctor/probes/probe.h"
#include "netmod/link/ofi_library.h"
#include "verbs/queue_pair.h"

namespace candor::cli::doctor {
namespace {

template <class Function>
Function symbol(void* library, const char* name) {
  return reinterpret_cast<Function>(dlsym(library, name));
}

Check describe_providers(const Subject& subject, const std::string& release,
                         const std::set<std::string>& providers) {
  Check check = fact("libfabric", fmt::format("{} offers {}", release, fmt::join(providers, ", ")));
  const bool drives_an_adapter =
      std::ranges::any_of(std::array{"cxi", "efa", "gni", "opx", "psm2", "verbs"},
                          [&providers](const char* name) { return providers.contains(name); });
  if (!drives_an_adapter || subject.ports()) return check;
  check.level = Level::note;
  check.details = {"it may drive an adapter that the verbs link does not"};
  check.fix = verbs::use_libfabric;
  return check;
}

Check list_providers(const Subject& subject, void* library) {
  const auto version = symbol<decltype(&fi_version)>(library, "fi_version");
  const auto get_info = symbol<decltype(&fi_getinfo)>(library, "fi_getinfo");
  const auto free_info = symbol<decltype(&fi_freeinfo)>(library, "fi_freeinfo");
  if (version == nullptr || get_info == nullptr || free_info == nullptr) {
    return fact("libfabric", "libfabric.so.1 lacks the usual functions", Level::note);
  }
  const std::string release = fmt::format("{}.{}", version() >> 16, version() & 0xffff);
  fi_info* first = nullptr;
  if (const int error = get_info(version(), nullptr, nullptr, 0, nullptr, &first); error != 0) {
    return fact("libfabric",
                fmt::format("{} offers no provider: {}", release, describe_errno(-error)),
                Level::note);
  }
  const std::shared_ptr<fi_info> owner(first, free_info);
  std::set<std::string> providers;
  for (const fi_info* info = first; info != nullptr; info = info->next) {
    // "verbs;ofi_rxm" is a layer over verbs.
    const std::string name = info->fabric_attr->prov_name;
    providers.insert(name.substr(0, name.find(';')));
  }
  return describe_providers(subject, release, providers);
}

Check check_chosen_provider(const Subject& subject) {
  const auto provider = link::ofi::choose_provider(subject.settings());
  return provider ? fact("libfabric", "jobs use " + link::ofi::describe(**provider))
                  : fault("libfabric", provider.error(), Level::error);
}

}  // namespace

void check_libfabric(const Subject& subject) {
  if (subject.settings().link == LinkChoice::ofi)
    return subject.tell(check_chosen_provider(subject));
  link::ofi::disable_hooks();
  // Never closed: its providers leave threads and handlers behind.
  void* library = dlopen("libfabric.so.1", RTLD_NOW);
  if (library != nullptr) return subject.tell(list_providers(subject, library));
  const std::string why = dlerror();
  subject.tell(fact("libfabric",
                    why.starts_with("libfabric.so.1: cannot open") ? "not installed, and not needed"
                                                                   : "cannot be loaded: " + why,
                    Level::note));
}

}  // namespace candor::cli::doctor
