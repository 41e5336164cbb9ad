#include "cli/doctor/text_report.h"

#include <algorithm>
#include <map>

#include "cli/columns.h"
#include "cli/doctor/pairs.h"
#include "diag/report.h"
#include "diag/text.h"

namespace candor::cli::doctor {
namespace {

std::string check_table(const Checks& checks) {
  std::vector<Words> rows;
  for (const Check& check : checks) {
    rows.push_back(
        {std::string(level_name(check.level)), printable(check.name), printable(check.text)});
    const auto add = [&rows](const std::string& text) {
      for (const std::string& line : split_lines(text))
        rows.push_back({"", "", "  " + printable(line)});
    };
    for (const std::string& detail : check.details) add(detail);
    if (!check.fix.empty()) add("fix: " + check.fix);
    if (!check.code.empty()) add("more: candor explain " + check.code);
  }
  return rows.empty() ? "" : '\n' + align_columns(rows, "<<<");
}

struct Figure {
  const char* title;
  const char* outlier;
  std::string (*cell)(const Pair&);
};

constexpr Figure figures[] = {
    {"link", "link", [](const Pair& pair) { return pair.link; }},
    {"latency, us", "latency",
     [](const Pair& pair) { return fmt::format("{:.1f}", pair.latency_us); }},
    {"bandwidth, MB/s", "bandwidth",
     [](const Pair& pair) { return fmt::format("{:.0f}", pair.megabytes_per_second); }}};

// Columns are numbered, since sixteen hosts' names would not fit.
std::string matrices(const Diagnosis& diagnosis) {
  const size_t hosts = diagnosis.hosts.size();
  std::vector<Words> rows;
  for (const Figure& figure : figures) {
    rows.emplace_back();
    const size_t heading = rows.size();
    rows.push_back({figure.title});
    for (size_t host = 0; host < hosts; ++host) {
      rows[heading].push_back(fmt::format("{} ", host + 1));
      rows.emplace_back(hosts + 1, ". ").front() =
          fmt::format("{:2} {}", host + 1, printable(diagnosis.hosts[host].name));
    }
    for (const Pair& pair : diagnosis.pairs) {
      const bool failed = !pair.failure.empty();
      const bool marked = failed || std::ranges::count(pair.outliers, figure.outlier) > 0;
      rows[heading + 1 + pair.from][1 + pair.to] = rows[heading + 1 + pair.to][1 + pair.from] =
          (failed ? "failed" : figure.cell(pair)) + (marked ? '*' : ' ');
    }
  }
  return align_columns(rows, '<' + std::string(hosts, '>')) +
         "\n* stands out; . was not measured\n";
}

std::string ranges(const std::vector<Pair>& pairs) {
  std::map<std::string, std::vector<Pair>> by_link;
  for (const Pair& pair : pairs) {
    if (pair.failure.empty()) by_link[pair.link].push_back(pair);
  }
  std::vector<Words> rows{{}, {"link", "pairs", figures[1].title, figures[2].title}};
  for (const auto& [link, alike] : by_link) {
    const auto range = [&all = alike](const Figure& figure, double Pair::*value) {
      const auto [least, most] = std::ranges::minmax(all, {}, value);
      return figure.cell(least) + " to " + figure.cell(most);
    };
    rows.push_back({link, std::to_string(alike.size()), range(figures[1], &Pair::latency_us),
                    range(figures[2], &Pair::megabytes_per_second)});
  }
  return align_columns(rows, "<>>>");
}

std::string heading(const std::vector<Host>& hosts) {
  std::set<std::string> names;
  int ranks = 0;
  for (const Host& host : hosts) {
    names.insert(host.name);
    ranks += host.ranks;
  }
  return fmt::format("Candor {}{}{}{}\n", CANDOR_VERSION,
                     ranks > 1 ? fmt::format(", {} ranks", ranks) : "", hosts.empty() ? "" : " on ",
                     printable(fold_hosts(names)));
}

std::string_view meaning(const Diagnosis& diagnosis) {
  const Level level = worst(diagnosis);
  if (level < Level::warning) return "Nothing needs fixing.";
  if (diagnosis.hosts.empty()) return "As things are, this program does not start on Candor.";
  return level == Level::warning ? "Jobs run, but not as well as they could; see the warnings."
                                 : "Jobs fail until the errors are fixed.";
}

}  // namespace

std::string as_text(const Diagnosis& diagnosis) {
  const size_t hosts = diagnosis.hosts.size();
  std::string text = heading(diagnosis.hosts);
  if (!diagnosis.pairs.empty())
    text += hosts <= most_hosts_in_matrix ? matrices(diagnosis) : ranges(diagnosis.pairs);
  if (diagnosis.sampled) {
    text += fmt::format("That is a sample of {} of the {} pairs; --peers asks for more.\n",
                        diagnosis.pairs.size(), hosts * (hosts - 1) / 2);
  }
  Checks checks = hosts == 1 ? diagnosis.hosts.front().checks : Checks();
  checks.insert(checks.end(), diagnosis.findings.begin(), diagnosis.findings.end());
  return fmt::format("{}{}\nVerdict: {}. {}\n", text, check_table(checks), verdict_name(diagnosis),
                     meaning(diagnosis));
}

}  // namespace candor::cli::doctor
