#include "cli/bench/stack.h"

#include <fmt/ranges.h>

#include <boost/algorithm/string/trim.hpp>
#include <optional>

#include "cli/words.h"

namespace candor::cli::bench {
namespace {

// The words from `heading` to the end of its line. None if it is absent.
Words words_after(const std::string& text, std::string_view heading) {
  const size_t found = text.find(heading);
  if (found == std::string::npos) return {};
  const size_t start = found + heading.size();
  return split_list(text.substr(start, text.find('\n', start) - start));
}

std::optional<Identity> mpich_netmod(const std::string& version, std::string netmod) {
  if (netmod.starts_with("ch4:")) netmod.erase(0, netmod.find(':') + 1);
  const auto label = fmt::format("mpich-{}-{}", version, netmod);
  const auto library = fmt::format("MPICH {} ch4:{}", version, netmod);
  if (netmod == "candor") return Identity{Stack::candor, "candor", library};
  if (netmod == "ucx") return Identity{Stack::mpich_ucx, label, library};
  // A provider may follow, as in "ch4:ofi:sockets".
  if (netmod.starts_with("ofi")) return Identity{Stack::mpich_ofi, label, library};
  return std::nullopt;
}

std::vector<Identity> mpich_netmods(const std::string& version, const Words& device) {
  std::vector<Identity> found;
  for (const auto& netmod : device) {
    if (auto identity = mpich_netmod(version, netmod)) found.push_back(*identity);
  }
  if (!found.empty()) return found;
  return {{Stack::unknown, "mpich-" + version,
           fmt::format("MPICH {} {}", version, fmt::join(device, " "))}};
}

}  // namespace

std::vector<Identity> recognise(const std::string& library_version) {
  if (const auto words = words_after(library_version, "Intel(R) MPI Library"); !words.empty()) {
    return {{Stack::intel_mpi, "intelmpi-" + words[0], "Intel MPI " + words[0]}};
  }
  if (const auto words = words_after(library_version, "Open MPI v"); !words.empty()) {
    return {{Stack::open_mpi, "openmpi-" + words[0], "Open MPI " + words[0]}};
  }
  if (const auto words = words_after(library_version, "MPICH Version:"); !words.empty()) {
    return mpich_netmods(words[0], words_after(library_version, "MPICH Device:"));
  }
  const auto first_line = library_version.substr(0, library_version.find('\n'));
  return {{Stack::unknown, "mpi", boost::trim_copy(first_line)}};
}

}  // namespace candor::cli::bench
