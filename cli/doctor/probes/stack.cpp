// The layers under a port, from the kernel up. These are facts; whether RDMA works is for the
// transport to say, in ports.cpp.
#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "cli/doctor/probes/probe.h"
#include "verbs/device.h"

namespace candor::cli::doctor {
namespace {

Words names_in(const fs::path& folder) {
  Words names;
  for (const fs::path& path : list_folder(folder)) names.push_back(path.filename());
  return names;
}

Check check_nodes(const Subject& subject) {
  Words usable;
  Words refused;
  for (const fs::path& node : list_folder("/dev/infiniband")) {
    if (!node.filename().string().starts_with("uverbs")) continue;
    if (access(node.c_str(), R_OK | W_OK) == 0) {
      usable.push_back(node);
    } else {
      refused.push_back(fmt::format("{} ({})", node.string(), std::strerror(errno)));
    }
  }
  if (!refused.empty()) {
    Check check = fact("permissions", "this user cannot open " + listed(refused),
                       std::min(subject.without_rdma(), Level::warning));
    check.fix = "(administrator) give the uverbs nodes mode 0666, as rdma-core's udev rules do";
    return check;
  }
  if (usable.empty()) return fact("permissions", "/dev/infiniband has no uverbs node", Level::note);
  Check check = fact("permissions", "this user can open every uverbs node");
  check.details = {listed(usable)};
  return check;
}

Check check_library() {
  if (const auto loaded = verbs::load_library(); !loaded) {
    return {.name = "libibverbs",
            .level = Level::note,
            .text = loaded.error().cause,
            .details = {loaded.error().step},
            .trait = loaded.error().cause};
  }
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(verbs::library().ibv_open_device), &library);
  std::error_code unreadable;
  // The real file's name has the version.
  return fact("libibverbs", fs::canonical(library.dli_fname, unreadable));
}

Check check_providers(Words adapters) {
  Words driven;
  if (const auto list = verbs::list_devices()) {
    for (ibv_device** entry = list->get(); *entry != nullptr; ++entry) {
      std::erase(adapters, driven.emplace_back((*entry)->name));
    }
  }
  if (adapters.empty()) return fact("providers", "libibverbs drives " + listed(driven));
  return fact("providers", "libibverbs does not list " + listed(adapters), Level::note);
}

}  // namespace

void check_stack(const Subject& subject) {
  const Check library = check_library();
  subject.tell(library);
  if (!is_folder("/sys/class/infiniband_verbs"))
    return subject.tell(fact("kernel stack", "ib_uverbs is not loaded", Level::note));
  subject.tell(fact("kernel stack", "ib_uverbs is loaded"));

  const Words adapters = names_in("/sys/class/infiniband");
  if (adapters.empty()) return subject.tell(fact("devices", "the kernel sees none", Level::note));
  subject.tell(fact("devices", "the kernel sees " + listed(adapters)));
  subject.tell(check_nodes(subject));
  if (library.level == Level::ok) subject.tell(check_providers(adapters));
}

}  // namespace candor::cli::doctor
