#include "cli/doctor/binary.h"

#include <dlfcn.h>
#include <sys/auxv.h>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <cstring>
#include <fstream>

#include "diag/system_facts.h"
#include "diag/text.h"

namespace candor::cli::doctor {
namespace {

using Libraries = std::map<std::string, fs::path>;  // by the name asked for; empty if not found

// As a shell would, but a file that is here wins.
Result<fs::path> locate(const fs::path& file) {
  Words folders;
  if (!file.has_parent_path())
    boost::split(folders, environment_variable("PATH"), boost::is_any_of(":"));
  folders.insert(folders.begin(), ".");
  std::error_code error;
  for (const fs::path folder : folders) {
    fs::path real = fs::canonical(folder / file, error);
    if (error) continue;
    if (!fs::is_regular_file(real, error)) return fail("'{}' is not a file", file.string());
    std::array<char, 4> magic{};
    std::ifstream stream(real);
    if (!stream) return fail("cannot read '{}': {}", file.string(), std::strerror(errno));
    stream.read(magic.data(), magic.size());
    if (std::string_view(magic.data(), magic.size()) == "\177ELF") return real;
    return fail(
        "'{}' is not a compiled program. For a script, name the program or library that calls MPI, "
        "such as mpi4py's MPI*.so",
        file.string());
  }
  return fail("cannot find '{}': {}", file.string(), error.message());
}

std::string system_loader() {
  Dl_info loader{};
  dladdr(reinterpret_cast<void*>(getauxval(AT_BASE)), &loader);
  return loader.dli_fname == nullptr ? "ld.so" : loader.dli_fname;
}

// The loader's status is 0 for a program and 2 for a library. Others it must not be given to trace.
bool is_dynamic(const fs::path& file, Seconds limit) {
  const auto ending = supervise({{system_loader(), "--verify", file}}, limit,
                                [](std::string_view) { return false; });
  return ending && (ending->kind == Ending::Kind::succeeded || ending->exit_status == 2);
}

Result<Libraries> trace(const fs::path& file, const std::string& library_path, Seconds limit) {
  const auto output =
      output_of({{system_loader(), file},
                 {{"LD_TRACE_LOADED_OBJECTS", "1"}, {"LD_LIBRARY_PATH", library_path}}},
                limit);
  CANDOR_TRY(output);
  Libraries libraries;
  for (const std::string& untrimmed : split_lines(*output)) {
    // "name => path (address)", "name => not found" or "path (address)"
    const std::string line = boost::trim_copy(untrimmed.substr(0, untrimmed.rfind(" (0x")));
    const size_t arrow = line.find(" => ");
    const std::string path = arrow == std::string::npos ? line : line.substr(arrow + 4);
    libraries[fs::path(line.substr(0, arrow)).filename()] = path == "not found" ? "" : path;
  }
  return libraries;
}

const Libraries::value_type* find(const Libraries& libraries,
                                  std::initializer_list<std::string_view> starts) {
  for (const std::string_view start : starts) {
    const auto found = libraries.lower_bound(std::string(start));
    if (found != libraries.end() && found->first.starts_with(start)) return &*found;
  }
  return nullptr;
}

const Libraries::value_type* find_mpi(const Libraries& libraries) {
  return find(libraries, {"libmpi.so", "libmpich.so", "libmpi_"});
}

bool loads_from(const Libraries& libraries, const fs::path& folder) {
  const auto* mpi = find_mpi(libraries);
  std::error_code absent;
  return mpi != nullptr && fs::equivalent(mpi->second, folder / "libmpi.so.12", absent);
}

}  // namespace

Result<Check> examine_binary(const fs::path& file, const fs::path& prefix, Seconds limit) {
  const auto path = locate(file);
  CANDOR_TRY(path);
  const auto finding = [&](Level level, const std::string& text, std::string fix) {
    return Check{.name = "binary",
                 .level = level,
                 .text = file.string() + ' ' + text,
                 .fix = std::move(fix)};
  };
  const std::string rebuild = fmt::format("(user) rebuild it with mpicc, mpicxx or mpifort from {}",
                                          (prefix / "bin").string());
  if (!is_dynamic(*path, limit)) {
    return finding(Level::error, "is linked statically, or for another kind of machine", rebuild);
  }

  const fs::path lib = prefix / "lib";
  const std::string library_path = environment_variable("LD_LIBRARY_PATH");
  const std::string ours_first = lib.string() + (library_path.empty() ? "" : ":") + library_path;
  const auto now = trace(*path, library_path, limit);
  CANDOR_TRY(now);
  const auto then = trace(*path, ours_first, limit);
  CANDOR_TRY(then);

  const auto* mpi = find_mpi(*now);
  const std::string use_path = fmt::format("(user) export LD_LIBRARY_PATH={}{}", lib.string(),
                                           library_path.empty() ? "" : ":$LD_LIBRARY_PATH");
  if (mpi == nullptr) {
    return finding(
        Level::warning,
        "loads no MPI library at its start: it has one built in, opens one later, or uses none",
        rebuild + " if MPI is built in; if it opens one, give --binary the library that does");
  }
  const auto& [name, place] = *mpi;
  const std::string loads = place.empty() ? fmt::format("needs {}, which is not found", name)
                                          : fmt::format("loads {}", place.string());
  if (loads_from(*now, lib)) return finding(Level::ok, loads + ", which is this Candor", "");
  // Open MPI 1.10 also called its library libmpi.so.12.
  if (name == "libmpi.so.40" || name == "libmpi.so.20" || find(*now, {"libopen-pal"}) != nullptr) {
    return finding(Level::error,
                   loads + "; it is built for Open MPI, whose binary interface differs", rebuild);
  }
  if (name != "libmpi.so.12" && name != "libmpich.so.12") {
    return finding(Level::error, loads + "; Candor has no library of that name", rebuild);
  }
  const char* kind = find(*now, {"libcandor.so"}) != nullptr ? "another install of Candor"
                                                             : "MPICH's binary interface";
  if (loads_from(*then, lib))
    return finding(Level::warning, fmt::format("{} ({}), and needs no rebuild", loads, kind),
                   use_path);
  if (std::error_code absent; !fs::exists(lib / name, absent))
    return fail("Candor's MPI is not installed in {}", lib.string());
  return finding(
      Level::warning,
      fmt::format("{} ({}) through an RPATH or a full path, which wins over LD_LIBRARY_PATH", loads,
                  kind),
      use_path +
          ", and run 'chrpath --convert' on the program or library that has the RPATH; or rebuild "
          "it");
}

}  // namespace candor::cli::doctor
