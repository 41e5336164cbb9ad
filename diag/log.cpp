#include "diag/log.h"

#include <fmt/format.h>
#include <unistd.h>

#include "diag/saved_report.h"
#include "diag/text.h"

namespace candor {
namespace {

// One write, so that ranks do not interleave, and no stdio, whose lock the application may hold.
void write_whole(std::string_view text) { write_all(STDERR_FILENO, text); }

}  // namespace

bool Log::wants(const Report& report) const {
  const bool goes_somewhere = settings_.log >= LogLevel::warn || !settings_.report_dir.empty();
  return report.fatal || (goes_somewhere && !settings_.mute.contains(report.code));
}

void Log::print(const Report& report) const {
  if (settings_.report_dir.empty()) return write_whole(render(report));
  const std::string text = render(report, 1);
  const bool shown = report.fatal || settings_.log >= LogLevel::warn;
  // Before saving, since the folder may be on a file server that the same fault has cut off.
  if (shown) write_whole(text);
  const auto path = save_report(report, settings_.report_dir);
  if (!shown && path) return;
  const std::string outcome = path ? path->string() : "no; " + path.error();
  write_whole((shown ? "" : text) + render_field("saved:", outcome));
}

void Log::line(std::string_view level, std::string_view text) const {
  write_whole(fmt::format("candor: {}: rank {}: {}\n", level, rank_, printable(text)));
}

}  // namespace candor
