// Lays a report out as text.
#include <fmt/format.h>

#include <algorithm>

#include "diag/report.h"
#include "diag/text.h"

namespace candor {
namespace {

struct Bounds {
  size_t lines;
  size_t line_bytes;
  size_t list_bytes;
};

struct Field {
  std::string_view label;
  std::vector<std::string> lines;
  size_t shown = lines.size();
};

// Cuts a folded list at a comma, and says how many members the whole has.
std::string cut_list(std::string list, size_t members, size_t most_bytes) {
  if (list.size() <= most_bytes) return list;
  list.resize(std::min(list.rfind(',', most_bytes), most_bytes));
  const bool in_brackets = std::ranges::count(list, '[') > std::ranges::count(list, ']');
  return fmt::format("{},...{} ({} in all)", list, in_brackets ? "]" : "", members);
}

std::string cut_line(const std::string& line, size_t most_bytes) {
  if (line.size() <= most_bytes) return line;
  return fmt::format("{}... ({} more bytes)", line.substr(0, most_bytes), line.size() - most_bytes);
}

std::vector<Field> fields_of(const Report& report, size_t list_bytes) {
  const std::string where = fmt::format(
      "{} on {}{}{}", cut_list(fold_ranks(report.ranks), report.ranks.size(), list_bytes),
      cut_list(fold_hosts(report.hosts), report.hosts.size(), list_bytes),
      report.device.empty() ? "" : ", ", report.device);
  const std::string job =
      fmt::format("{} at {}, Candor {}", report.job, report.time, report.version);
  return {{"where:", {where}},
          {"during:", split_lines(report.during)},
          {"step:", split_lines(report.step)},
          {"peer:", split_lines(report.peer)},
          {"found:", split_lines(report.checked)},
          {"cause:", split_lines(report.cause)},
          {"now:", split_lines(report.now)},
          {"fix:", split_lines(report.fix)},
          {"job:", {job}},
          {"more:", {"candor explain " + report.code}}};
}

// The longest fields give way, and each keeps its first line.
void fit(std::vector<Field>& fields, size_t room) {
  size_t total = 0;
  for (Field& field : fields) total += field.shown = std::min(field.shown, room);
  for (; total > room; --total) {
    Field& longest = *std::ranges::max_element(fields, {}, &Field::shown);
    if (longest.shown == 1) return;
    --longest.shown;
  }
}

std::string lay_out(const Report& report, const Bounds& bounds) {
  const std::string title = fmt::format("candor: {}[{}]: {}", report.fatal ? "error" : "warning",
                                        report.code, report.summary);
  std::string text = printable(cut_line(title, bounds.line_bytes)) + '\n';
  std::vector<Field> fields = fields_of(report, bounds.list_bytes);
  fit(fields, bounds.lines - 1);
  for (const auto& [label, lines, shown] : fields) {
    for (size_t i = 0; i < shown; ++i) {
      std::string line = cut_line(lines[i], bounds.line_bytes);
      if (const size_t hidden = lines.size() - shown; i + 1 == shown && hidden > 0) {
        line += fmt::format(" ... ({})", plural(hidden, "more line"));
      }
      text += render_field(i == 0 ? label : "", line);
    }
  }
  return text;
}

}  // namespace

std::string render_field(std::string_view label, std::string_view text) {
  return fmt::format("  {:<7} {}\n", label, printable(text));
}

std::string render(const Report& report, size_t spare_lines) {
  return lay_out(report,
                 {.lines = most_report_lines - spare_lines, .line_bytes = 1000, .list_bytes = 80});
}

std::string render_whole(const Report& report) {
  return lay_out(report, {SIZE_MAX, SIZE_MAX, SIZE_MAX});
}

}  // namespace candor
