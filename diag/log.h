// Everything that Candor prints goes through here, to standard error.
#pragma once

#include <fmt/core.h>

#include "diag/report.h"
#include "diag/settings.h"

namespace candor {

class Log {
 public:
  Log(const Settings& settings, int rank) : settings_(settings), rank_(rank) {}

  template <typename... Args>
  void info(fmt::format_string<Args...> format, Args&&... args) const {
    if (settings_.log >= LogLevel::info)
      line("info", fmt::format(format, std::forward<Args>(args)...));
  }

  template <typename... Args>
  void trace(fmt::format_string<Args...> format, Args&&... args) const {
    if (settings_.log >= LogLevel::trace)
      line("trace", fmt::format(format, std::forward<Args>(args)...));
  }

  // Errors cannot be silenced. A quiet log still saves warnings; a muted one is dropped.
  bool wants(const Report& report) const;
  // Also saves the report, if the settings name a folder.
  void print(const Report& report) const;

 private:
  void line(std::string_view level, std::string_view text) const;

  const Settings& settings_;
  int rank_;
};

}  // namespace candor
