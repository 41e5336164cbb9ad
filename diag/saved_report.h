// Reports as files. Each error is a sentence for the user.
#pragma once

#include <filesystem>

#include "diag/report.h"

namespace candor {

inline constexpr int saved_report_format = 1;

std::string encode_saved_report(const Report& report);
tl::expected<Report, std::string> decode_saved_report(std::string_view text);

// Makes `folder` if need be, and a new file in it.
tl::expected<std::filesystem::path, std::string> save_report(const Report& report,
                                                             const std::filesystem::path& folder);
tl::expected<Report, std::string> load_report(const std::filesystem::path& file);

}  // namespace candor
