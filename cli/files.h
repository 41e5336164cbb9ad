#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/result.h"

namespace candor::cli {

namespace fs = std::filesystem;

std::optional<std::string> read_file(const fs::path& path);
Result<void> write_file(const fs::path& path, std::string_view text);
bool is_executable(const fs::path& path);
bool is_folder(const fs::path& path);
Result<fs::path> own_executable();

// Sorted, and empty if the folder can't be read.
std::vector<fs::path> list_folder(const fs::path& folder);

// A new folder that is removed, with its contents, on destruction.
class ScratchFolder {
 public:
  static Result<ScratchFolder> create_in(const fs::path& parent);
  ScratchFolder(ScratchFolder&& other) noexcept : path_(std::exchange(other.path_, {})) {}
  ~ScratchFolder();

  const fs::path& path() const { return path_; }

 private:
  explicit ScratchFolder(fs::path path) : path_(std::move(path)) {}

  fs::path path_;
};

}  // namespace candor::cli
