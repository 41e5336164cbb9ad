#include "diag/settings.h"

#include <fmt/format.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <fstream>

#include "diag/text.h"

namespace candor {
namespace {

constexpr std::string_view name_prefix = "CANDOR_";

Failure unknown_name(const std::string& name, const GivenValue& value) {
  const auto nearest = std::ranges::min_element(
      setting_specs(), {}, [&](const SettingSpec& spec) { return edit_distance(name, spec.name); });
  return {.code = Code::bad_setting,
          .step = fmt::format("reading {}", value.origin),
          .cause = fmt::format("{} is not a setting; the nearest name is {}", name, nearest->name)};
}

Failure bad_value(const SettingSpec& spec, const GivenValue& value) {
  return {.code = Code::bad_setting,
          .step = fmt::format("reading {}", value.origin),
          .cause = fmt::format("{} is '{}', but must be {}", spec.name, value.text, spec.allowed)};
}

void add_assignment(const std::string& assignment, const std::string& origin,
                    LoadedSettings& loaded) {
  using namespace boost::algorithm;
  const size_t equals = assignment.find('=');
  if (equals == std::string::npos) {
    loaded.bad_values.push_back({.code = Code::bad_setting,
                                 .step = fmt::format("reading {}", origin),
                                 .cause = fmt::format("'{}' is not NAME=VALUE", assignment)});
    return;
  }
  const std::string name = to_upper_copy(trim_copy(assignment.substr(0, equals)));
  const auto text = trim_copy_if(assignment.substr(equals + 1), is_space() || is_any_of("\"'"));
  loaded.given[name] = {text, origin};
}

void read_site_file(const std::filesystem::path& path, LoadedSettings& loaded) {
  using namespace boost::algorithm;
  std::ifstream file(path);
  if (!file && errno != ENOENT) {
    loaded.bad_values.push_back(
        call_failed(Code::bad_setting, errno, fmt::format("open({})", path.string())).value());
  }
  std::string line;
  for (int number = 1; std::getline(file, line); ++number) {
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    if (line.starts_with(byte_order_mark)) line.erase(0, byte_order_mark.size());
    line = trim_copy(line.substr(0, line.find('#')));
    if (line.starts_with("export ")) line.erase(0, line.find(' '));
    if (!line.empty()) add_assignment(line, fmt::format("{}:{}", path.string(), number), loaded);
  }
}

}  // namespace

std::optional<GivenValue> LoadedSettings::given_for(const SettingSpec& spec) const {
  const auto found = given.find(std::string(spec.name));
  if (found == given.end() || found->second.text.empty()) return std::nullopt;
  return found->second;
}

LoadedSettings load_settings(const std::filesystem::path& site_file,
                             const char* const* environment) {
  LoadedSettings loaded;
  read_site_file(site_file, loaded);
  for (; environment != nullptr && *environment != nullptr; ++environment) {
    if (boost::algorithm::istarts_with(*environment, name_prefix)) {
      add_assignment(*environment, "the environment", loaded);
    }
  }
  for (const auto& [name, value] : loaded.given) {
    const auto spec = std::ranges::find(setting_specs(), name, &SettingSpec::name);
    if (spec == setting_specs().end()) {
      loaded.unknown_names.push_back(unknown_name(name, value));
    } else if (!value.text.empty() && !spec->parse(value.text, loaded.values)) {
      loaded.bad_values.push_back(bad_value(*spec, value));
    }
  }
  return loaded;
}

}  // namespace candor
