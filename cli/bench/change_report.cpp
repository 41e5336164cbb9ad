#include <algorithm>

#include "cli/bench/comparison.h"
#include "cli/bench/report.h"
#include "cli/bench/statistics.h"
#include "cli/columns.h"
#include "diag/json_text.h"

namespace candor::cli::bench {
namespace {

struct Change {
  std::optional<double> speedup() const {
    const auto &old = before.timings.front(), &now = after.timings.front();
    return old && now ? std::optional(old->median / now->median) : std::nullopt;
  }
  // Beyond what the rounds of either run differed by.
  bool is_clear() const {
    return speedup() && std::abs(*speedup() - 1) >
                            before.timings.front()->spread + after.timings.front()->spread;
  }

  Row before;
  Row after;
};

std::optional<double> own_time(const Row& row) {
  return row.timings.front() ? std::optional(row.timings.front()->median) : std::nullopt;
}

std::optional<double> lead(const Row& row) {
  return row.ratio ? std::optional(row.ratio->value) : std::nullopt;
}

std::string changes_as_json(const std::vector<Change>& changes, std::optional<double> mean) {
  using Document = nlohmann::ordered_json;
  const auto number = [](std::optional<double> value) {
    return value ? Document(*value) : Document();
  };
  const auto run = [&](const Row& row) {
    return Document{{"median", number(own_time(row))}, {"ratio", number(lead(row))}};
  };
  Document report{{"format_version", format_version}, {"geometric_mean", number(mean)}};
  for (const Change& each : changes) {
    report["changes"].push_back({{"name", each.after.measured.name},
                                 {"before", run(each.before)},
                                 {"after", run(each.after)},
                                 {"speedup", number(each.speedup())},
                                 {"beyond_noise", each.is_clear()}});
  }
  return json_text(report);
}

std::string changes_as_table(const std::vector<Change>& changes, std::optional<double> mean) {
  const auto time = [](const Row& row) {
    return own_time(row) ? format_figure(*own_time(row)) : "-";
  };
  const auto times = [](std::optional<double> ratio) {
    return ratio ? fmt::format("{:.2f}x", *ratio) : "-";
  };
  std::vector<Words> lines{
      {"case", "µs before", "µs after", "speed-up", "", "ratio before", "ratio after"}};
  for (const Change& each : changes) {
    lines.push_back({each.after.measured.name, time(each.before), time(each.after),
                     times(each.speedup()),
                     each.is_clear() ? (*each.speedup() > 1 ? "faster" : "slower") : "",
                     times(lead(each.before)), times(lead(each.after))});
  }
  return fmt::format(
      "{}\nGeometric mean of Candor's speed-ups: {}\n"
      "A case is called faster or slower if it changed by more than its rounds differed.\n",
      align_columns(lines, "<>>><>>"), times(mean));
}

}  // namespace

Result<std::string> change_report(const Contest& before, const Contest& after, bool json) {
  const auto old_rows = compare(before).rows;
  std::vector<Change> changes;
  std::vector<double> speedups;
  for (const Row& row : compare(after).rows) {
    const auto old = std::ranges::find(old_rows, row.measured.name,
                                       [](const Row& each) { return each.measured.name; });
    if (old == old_rows.end()) continue;
    if (const auto speedup = changes.emplace_back(Change{*old, row}).speedup())
      speedups.push_back(*speedup);
  }
  if (changes.empty()) return fail("the two runs have no case in common");
  const auto mean = speedups.empty() ? std::nullopt : std::optional(geometric_mean(speedups));
  return json ? changes_as_json(changes, mean) : changes_as_table(changes, mean);
}

}  // namespace candor::cli::bench
