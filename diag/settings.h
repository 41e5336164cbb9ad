// The settings that users and sites can change, and the one table that defines them.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "diag/failure.h"

namespace candor {

enum class LinkChoice { automatic, verbs, tcp };
enum class BufferCheck { ends, buffers };
enum class Switch { off, on };
enum class StallAction { warn, abort };
enum class Singletons { refuse, allow };
enum class LogLevel { quiet, warn, info, trace };

// A list such as "mlx5_0,mlx5_1:2" or "^docker0".
struct Selection {
  std::vector<std::string> items;
  bool excludes = false;

  // Nothing if the selection rules the candidate out; otherwise lower is preferred.
  template <typename Matches>
  std::optional<size_t> rank(Matches matches) const {
    for (size_t i = 0; i < items.size(); ++i) {
      if (matches(items[i])) return excludes ? std::nullopt : std::optional(i);
    }
    return excludes || items.empty() ? std::optional<size_t>(0) : std::nullopt;
  }
};

struct PortRange {
  uint16_t low = 0;
  uint16_t high = 0;
};

struct Settings {
  LinkChoice link = LinkChoice::automatic;
  Selection devices;
  Selection interfaces;
  PortRange port_range;
  unsigned traffic_class = 0;
  unsigned service_level = 0;
  std::optional<unsigned> pkey;
  std::optional<unsigned> gid_index;
  unsigned qp_timeout = 18;
  std::optional<unsigned> max_connections;
  uint64_t unmatched_limit = uint64_t{64} << 20;
  Switch registration_cache = Switch::on;
  BufferCheck check = BufferCheck::ends;
  LogLevel log = LogLevel::warn;
  std::set<std::string> mute;
  std::filesystem::path report_dir;
  unsigned stall_seconds = 60;
  StallAction stall_action = StallAction::warn;
  Singletons singletons = Singletons::refuse;
};

struct SettingSpec {
  std::string_view name;
  std::string_view allowed;
  std::string_view default_text;
  std::string_view meaning;
  bool (*parse)(const std::string& text, Settings& into);
};

std::span<const SettingSpec> setting_specs();

struct GivenValue {
  std::string text;
  std::string origin;
};

struct LoadedSettings {
  Settings values;
  std::map<std::string, GivenValue> given;
  std::vector<Failure> unknown_names;  // the job can run despite these
  std::vector<Failure> bad_values;

  // Nothing if the setting has its default.
  std::optional<GivenValue> given_for(const SettingSpec& spec) const;
};

// Reads the site's file, if there is one, and then `environment`, which wins.
LoadedSettings load_settings(const std::filesystem::path& site_file,
                             const char* const* environment);

}  // namespace candor
