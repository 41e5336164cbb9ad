// The providers that libfabric offers here, which show fabrics that have no plain verbs.
#include <dlfcn.h>

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>

#include "cli/doctor/probes/probe.h"
#include "diag/text.h"

namespace candor::cli::doctor {
namespace {

// All that is used of struct fi_info, so that building needs no header.
struct Info {
  Info* next;
};

template <class Function>
Function* symbol(void* library, const char* name) {
  return reinterpret_cast<Function*>(dlsym(library, name));
}

bool has_ofi_link() {
  Settings scratch;
  return std::ranges::find(setting_specs(), "CANDOR_LINK", &SettingSpec::name)
      ->parse("ofi", scratch);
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
  if (has_ofi_link()) check.fix = "(user) set CANDOR_LINK=ofi";
  return check;
}

Check list_providers(const Subject& subject, void* library) {
  auto* version = symbol<uint32_t()>(library, "fi_version");
  auto* get_info = symbol<int(uint32_t, const char*, const char*, uint64_t, const Info*, Info**)>(
      library, "fi_getinfo");
  auto* free_info = symbol<void(Info*)>(library, "fi_freeinfo");
  auto* to_text = symbol<const char*(const void*, int)>(library, "fi_tostr");
  if (version == nullptr || get_info == nullptr || free_info == nullptr || to_text == nullptr) {
    return fact("libfabric", "libfabric.so.1 lacks the usual functions", Level::note);
  }
  const std::string release = fmt::format("{}.{}", version() >> 16, version() & 0xffff);
  Info* first = nullptr;
  if (const int error = get_info(version(), nullptr, nullptr, 0, nullptr, &first); error != 0) {
    return fact("libfabric",
                fmt::format("{} offers no provider: {}", release, describe_errno(-error)),
                Level::note);
  }
  const std::unique_ptr<Info, void (*)(Info*)> owner(first, free_info);
  constexpr int whole_info = 0;  // FI_TYPE_INFO
  constexpr std::string_view key = "prov_name: ";
  std::set<std::string> providers;
  for (const Info* info = first; info != nullptr; info = info->next) {
    for (const std::string& line : split_lines(to_text(info, whole_info))) {
      // "verbs;ofi_rxm" is a layer over verbs.
      const std::string field = boost::trim_copy(line.substr(0, line.find(';')));
      if (field.starts_with(key)) providers.insert(field.substr(key.size()));
    }
  }
  return describe_providers(subject, release, providers);
}

}  // namespace

void check_libfabric(const Subject& subject) {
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
