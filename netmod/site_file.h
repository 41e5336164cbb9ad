// Where the site keeps its default settings.
#pragma once

#include <dlfcn.h>

#include <filesystem>

#include "netmod/candor.h"

namespace candor {

// The install may have moved since it was built.
inline std::filesystem::path site_file() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&candor_open), &library);
  return std::filesystem::path(library.dli_fname).parent_path() / "../etc/candor.conf";
}

}  // namespace candor
