#include "cli/files.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>

namespace candor::cli {

std::optional<std::string> read_file(const fs::path& path) {
  const std::ifstream file(path);
  if (!file) return std::nullopt;
  std::ostringstream text;
  text << file.rdbuf();
  return text.str();
}

Result<void> write_file(const fs::path& path, std::string_view text) {
  std::ofstream file(path);
  if (file << text << std::flush) return {};
  return fail("cannot write '{}': {}", path.string(), std::strerror(errno));
}

bool is_executable(const fs::path& path) {
  return access(path.c_str(), X_OK) == 0 && !is_folder(path);
}

bool is_folder(const fs::path& path) {
  std::error_code unreadable;
  return fs::is_directory(path, unreadable);
}

Result<fs::path> own_executable() {
  std::error_code error;
  auto path = fs::read_symlink("/proc/self/exe", error);
  if (error) return fail("cannot find this install through /proc/self/exe: {}", error.message());
  return path;
}

std::vector<fs::path> list_folder(const fs::path& folder) {
  std::error_code unreadable;
  std::vector<fs::path> paths(fs::directory_iterator(folder, unreadable), {});
  std::ranges::sort(paths);
  return paths;
}

Result<ScratchFolder> ScratchFolder::create_in(const fs::path& parent) {
  std::error_code error;
  fs::create_directories(parent, error);
  std::string name = parent / "candor-XXXXXX";
  if (!error && mkdtemp(name.data()) != nullptr) return ScratchFolder(name);
  return fail("cannot make a folder in '{}': {}", parent.string(),
              error ? error.message() : std::strerror(errno));
}

ScratchFolder::~ScratchFolder() {
  std::error_code nothing_to_do;
  if (!path_.empty()) fs::remove_all(path_, nothing_to_do);
}

}  // namespace candor::cli
