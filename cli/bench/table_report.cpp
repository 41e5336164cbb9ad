#include <algorithm>
#include <set>

#include <fmt/ranges.h>

#include "cli/bench/comparison.h"
#include "cli/bench/report.h"
#include "cli/bench/statistics.h"
#include "cli/columns.h"

namespace candor::cli::bench {
namespace {

std::string format_cell(const std::optional<Timing>& timing, const Outcome& outcome) {
  if (!timing) return std::string(name_of(outcome.loss->kind));
  std::string cell = format_figure(timing->median);
  if (!timing->comparable) cell = fmt::format("[{}] {}", timing->transport, cell);
  if (outcome.samples.size() == 1) return cell;
  return fmt::format("{} {:>4}", cell, fmt::format("±{:.0f}%", 100 * timing->spread));
}

std::string transports_used(const Comparison& comparison, size_t side) {
  std::set<std::string> used;
  for (const auto& row : comparison.rows) {
    if (row.timings[side]) used.insert(row.timings[side]->transport);
  }
  return used.empty() ? "-" : fmt::to_string(fmt::join(used, ", "));
}

std::string sides_table(const std::vector<Side>& sides, const Comparison& comparison) {
  std::vector<Words> lines{{"side", "library", "transport", "ranks", "prefix"}};
  for (size_t i = 0; i < sides.size(); ++i) {
    const Side& side = sides[i];
    lines.push_back({side.identity.label, side.identity.library, transports_used(comparison, i),
                     fmt::to_string(fmt::join(side.ranks, ", ")), side.prefix});
  }
  return align_columns(lines, "<<<<<");
}

std::string cases_table(const std::vector<Side>& sides, const Comparison& comparison) {
  Words heading{"case", "µs per"};
  for (const auto& side : sides) heading.push_back(side.identity.label);
  heading.emplace_back("ratio");
  const bool has_choice_of_peers = sides.size() > 2;
  if (has_choice_of_peers) heading.emplace_back("best peer");

  std::vector<Words> lines{heading};
  for (const auto& row : comparison.rows) {
    Words line{row.measured.name, row.measured.unit};
    for (size_t i = 0; i < sides.size(); ++i) {
      line.push_back(format_cell(row.timings[i], sides[i].outcomes.at(row.measured.name)));
    }
    line.push_back(row.ratio ? fmt::format("{:.2f}x", row.ratio->value) : "-");
    if (row.ratio && has_choice_of_peers)
      line.push_back(sides[row.ratio->best_peer].identity.label);
    lines.push_back(line);
  }
  return align_columns(lines, "<<" + std::string(sides.size(), '>') + "><");
}

std::string footprint_cell(const Side& side, const std::string& name) {
  std::vector<double> figures;
  for (const Footprint& each : side.footprints) {
    if (each.contains(name)) figures.push_back(each.at(name));
  }
  return figures.empty() ? "-" : format_figure(median(figures));
}

std::string footprint_table(const std::vector<Side>& sides) {
  if (sides.front().footprints.empty()) return "";
  std::vector<Words> lines{{"one rank's"}};
  for (const auto& side : sides) lines[0].push_back(side.identity.label);
  for (const auto& [name, label] : {std::pair{"init_ms", "MPI_Init, ms"},
                                    {"first_message_ms", "first message, ms"},
                                    {"finalize_ms", "MPI_Finalize, ms"},
                                    {"resident_kib", "resident, KiB"},
                                    {"pinned_kib", "pinned, KiB"}}) {
    Words& line = lines.emplace_back(Words{label});
    for (const auto& side : sides) line.push_back(footprint_cell(side, name));
  }
  return align_columns(lines, "<" + std::string(sides.size(), '>')) + '\n';
}

std::string conclusion(const Comparison& comparison) {
  if (!comparison.geometric_mean) return "No case could be compared.\n";
  return fmt::format("Geometric mean: {:.2f}x, over {} of {} cases\n", *comparison.geometric_mean,
                     comparison.ratio_count, comparison.rows.size());
}

bool has_marked_time(const Row& row) {
  return std::ranges::any_of(row.timings,
                             [](const auto& each) { return each && !each->comparable; });
}

std::string key(const Contest& contest, const Comparison& comparison) {
  const auto& own = contest.sides.front().identity.label;
  std::string text = fmt::format("A ratio is the best peer's time over {}'s.", own);
  if (const int rounds = contest.schedule.rounds; rounds > 1) {
    text += fmt::format(" Times are medians of {} rounds, ± half their range.", rounds);
  }
  if (std::ranges::any_of(comparison.rows, has_marked_time)) {
    text += fmt::format(
        "\nTimes marked [transport] stayed in shared memory or took another "
        "transport than {} did, and are in no ratio.",
        own);
  }
  for (const auto& side : contest.sides) {
    if (!side.shutdown_fault) continue;
    text += fmt::format("\n{} {} at shutdown.", side.identity.label,
                        name_of(side.shutdown_fault->kind));
  }
  return text + '\n';
}

}  // namespace

std::string format_figure(double figure) {
  int decimals = 0;
  for (double scaled = figure; scaled != 0 && scaled < 100 && decimals < 3; scaled *= 10)
    ++decimals;
  return fmt::format("{:.{}f}", figure, decimals);
}

std::string table_report(const Contest& contest) {
  const Comparison comparison = compare(contest);
  return fmt::format("{}\n{}{}\n{}{}", sides_table(contest.sides, comparison),
                     footprint_table(contest.sides), cases_table(contest.sides, comparison),
                     conclusion(comparison), key(contest, comparison));
}

}  // namespace candor::cli::bench
