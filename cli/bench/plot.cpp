#include "cli/bench/plot.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string.hpp>

#include "cli/bench/comparison.h"
#include "cli/process.h"

namespace candor::cli::bench {
namespace {

constexpr Seconds gnuplot_limit{120};

struct Panel {
  std::string_view family, title, scale;
  std::string_view value;  // From gnuplot's columns: bytes, then microseconds.
};

constexpr std::array panels{
    Panel{"pingpong", "Latency, µs (lower is better)", "set", "2"},
    Panel{"stream", "Messages a second, in thousands", "set", "(1000 / $2)"},
    Panel{"stream", "Bandwidth, MB/s", "unset", "($1 / $2)"}};

// Okabe and Ito's colours, which the colour-blind can tell apart.
constexpr std::array colours{"#d55e00", "#0072b2", "#56b4e9", "#009e73",
                             "#cc79a7", "#e69f00", "#555555"};

// Empty messages have no place on a logarithmic axis.
bool is_on_curve(const Case& measured, std::string_view family) {
  return measured.family() == family && measured.bytes > 0;
}

// Nothing is expanded between single quotes, but a line's end would close them.
std::string gnuplot_string(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char c) { return c < ' '; }, ' ');
  return "'" + boost::replace_all_copy(text, "'", "' . \"'\" . '") + "'";
}

Result<std::string> terminal_for(const fs::path& file) {
  const auto extension = boost::to_lower_copy(file.extension().string());
  if (extension == ".png") return "pngcairo size 1500,520 font 'sans,11'";
  if (extension == ".svg") return "svg size 1500,520 font 'sans,14' background 'white'";
  if (extension == ".pdf") return "pdfcairo size 15in,5.2in font 'sans,14'";
  return fail("--plot needs a name that ends in .png, .svg or .pdf, not '{}'", file.string());
}

std::string panel_script(const Panel& panel, const Contest& contest, const Comparison& comparison) {
  std::string data;
  Words curves;
  for (size_t side = 0; side < contest.sides.size(); ++side) {
    std::map<int, double> points;
    for (const Row& row : comparison.rows) {
      const auto& timing = row.timings[side];
      if (is_on_curve(row.measured, panel.family) && timing && timing->comparable)
        points[row.measured.bytes] = timing->median;
    }
    if (points.empty()) continue;
    for (const auto& [bytes, time] : points) data += fmt::format("{} {}\n", bytes, time);
    data += "e\n";
    curves.push_back(
        fmt::format("'-' using 1:{} with linespoints lc rgb '{}' lw {} pt {} ps 0.6 title {}",
                    panel.value, colours[side % colours.size()], side == 0 ? 3 : 1.2,
                    side == 0 ? 7 : side, gnuplot_string(contest.sides[side].identity.label)));
  }
  if (curves.empty()) return "";
  return fmt::format("set title '{}'\n{} logscale y\nplot {}\n{}unset key\n", panel.title,
                     panel.scale, fmt::join(curves, ", "), data);
}

}  // namespace

Result<void> check_plot(const std::vector<Case>& cases, const fs::path& file) {
  CANDOR_TRY(terminal_for(file));
  if (std::ranges::none_of(cases, [](const Case& each) {
        return is_on_curve(each, "pingpong") || is_on_curve(each, "stream");
      })) {
    return fail("--plot draws the pingpong-* and stream-* cases, and the run has none");
  }
  const auto version = output_of({{"gnuplot", "--version"}, {}}, gnuplot_limit);
  if (!version) return fail("--plot needs gnuplot: {}", version.error());
  return {};
}

Result<void> draw_plot(const Contest& contest, const fs::path& file) {
  if (auto possible = check_plot(contest.cases, file); !possible) return possible;
  std::error_code error;
  const auto scratch = ScratchFolder::create_in(fs::temp_directory_path(error));
  CANDOR_TRY(scratch);
  const fs::path picture = scratch->path() / "picture";
  std::string script = fmt::format(
      "set encoding utf8\nset terminal {} noenhanced\nset output {}\n"
      "set multiplot layout 1,3\nset grid lc rgb '#cccccc'\nset key top left Left reverse\n"
      "set logscale x 2\nset xtics 64\nset format x '%.0b %BB'\nset xlabel 'Message size'\n",
      *terminal_for(file), gnuplot_string(picture));
  const Comparison comparison = compare(contest);
  for (const Panel& panel : panels) script += panel_script(panel, contest, comparison);
  if (auto written = write_file(scratch->path() / "script", script); !written) return written;
  const auto drawn =
      output_of({{"gnuplot", "--default-settings", scratch->path() / "script"}, {}}, gnuplot_limit);
  CANDOR_TRY(drawn);
  const std::string bytes = read_file(picture).value_or("");
  if (bytes.empty()) return fail("no side has a time to plot");
  return write_file(file, bytes);
}

}  // namespace candor::cli::bench
