#include "diag/saved_report.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <fstream>

#include "diag/descriptor.h"
#include "diag/json_text.h"
#include "diag/report_json.h"
#include "diag/text.h"

namespace candor {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using Refusal = tl::unexpected<std::string>;

constexpr std::string_view kind = "candor-report";
constexpr size_t largest_file = size_t{32} << 20;  // several times a report of a million ranks
constexpr int deepest_nesting = 16;
constexpr int most_namesakes = 1000;

std::string name_part(std::string text) {
  constexpr size_t longest = 64;
  text.resize(std::min(text.size(), longest));
  std::ranges::replace_if(
      text, [](unsigned char c) { return c >= 0x80 || !(std::isalnum(c) || c == '.' || c == '-'); },
      '_');
  return text;
}

Refusal refused(std::string_view verb, const fs::path& path, int error_number) {
  return Refusal(
      fmt::format("cannot {} {}: {}", verb, path.string(), describe_errno(error_number)));
}

}  // namespace

std::string encode_saved_report(const Report& report) {
  const json document{{"kind", kind}, {"format", saved_report_format}, {"report", report}};
  return json_text(document);
}

tl::expected<Report, std::string> decode_saved_report(std::string_view text) try {
  // The library copies by recursion, so it must not be given deep nesting.
  const json document = json::parse(
      text, [](int depth, json::parse_event_t, const json&) { return depth < deepest_nesting; });
  if (!document.is_object() || document.value("kind", "") != kind) {
    return Refusal("it is JSON, but not a saved report");
  }
  const json& format = document.at("format");
  if (!format.is_number_unsigned() || format == 0)
    return Refusal("its format is not a known number");
  if (format > saved_report_format) {
    return Refusal(
        fmt::format("it has format {}, and Candor {} reads up to format {}; use a newer Candor",
                    format.dump(), CANDOR_VERSION, saved_report_format));
  }
  auto report = document.at("report").get<Report>();
  if (report.code.empty()) return Refusal("its report has no code");
  return report;
} catch (const json::parse_error& error) {
  return Refusal(fmt::format("it is not JSON, or is cut short (at byte {})", error.byte));
} catch (const json::exception& error) {
  return Refusal(fmt::format("it is damaged: {}", error.what()));
}

tl::expected<fs::path, std::string> save_report(const Report& report, const fs::path& folder) {
  std::error_code error;
  const fs::path place = fs::absolute(folder, error);
  if (!error) fs::create_directories(place, error);
  if (error) return refused("create", folder, error.value());
  const std::string stem = fmt::format("candor-{}-{}-rank{}", name_part(report.job),
                                       name_part(report.code), report.first_rank);
  for (int number = 1;; ++number) {
    fs::path path =
        place / (number == 1 ? stem + ".json" : fmt::format("{}-{}.json", stem, number));
    const Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (!file && errno == EEXIST && number < most_namesakes) continue;
    if (!file) return refused("create", path, errno);
    // A file server may refuse only at the sync.
    if (write_all(file.get(), encode_saved_report(report)) && ::fsync(file.get()) == 0) return path;
    const Refusal refusal = refused("write", path, errno);
    fs::remove(path, error);
    return refusal;
  }
}

tl::expected<Report, std::string> load_report(const fs::path& file) {
  std::error_code error;
  const uintmax_t size = fs::file_size(file, error);
  if (error == std::errc::not_supported || error == std::errc::is_a_directory) {
    return Refusal("it is not a regular file");
  }
  if (error) return Refusal(error.message());
  if (size > largest_file) {
    return Refusal(fmt::format("it is over {} MiB, which no saved report is", largest_file >> 20));
  }
  std::string text(size, '\0');
  if (!std::ifstream(file).read(text.data(), static_cast<std::streamsize>(size))) {
    return Refusal(describe_errno(errno));
  }
  return decode_saved_report(text);
}

}  // namespace candor
