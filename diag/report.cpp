#include "diag/report.h"

#include <fmt/ranges.h>

#include <map>
#include <tuple>
#include <vector>

#include "diag/job_identity.h"
#include "diag/text.h"

namespace candor {
namespace {

std::string fold_numbers(const std::set<int>& numbers, size_t width) {
  std::vector<std::string> runs;
  for (auto next = numbers.begin(); next != numbers.end();) {
    const int first = *next;
    int last = first;
    while (++next != numbers.end() && *next == last + 1) ++last;
    runs.push_back(fmt::format("{:0{}}", first, width));
    if (last != first) runs.back() += fmt::format("-{:0{}}", last, width);
  }
  return fmt::to_string(fmt::join(runs, ","));
}

}  // namespace

Report make_report(const Failure& failure, int rank, const std::string& host,
                   const std::string& now) {
  const CatalogueEntry& entry = describe(failure.code);
  return {
      .fatal = now.empty(),
      .code = std::string(entry.name),
      .summary = failure.summary.empty() ? std::string(entry.summary) : failure.summary,
      .ranks = {rank},
      .hosts = {host},
      .device = failure.device,
      .during = failure.during,
      .step = fmt::format("{} ({}:{})", failure.step, failure.location.file, failure.location.line),
      .cause = failure.cause.empty() ? "unknown" : failure.cause,
      .now = now,
      .fix = failure.fix.empty() ? std::string(entry.fix) : failure.fix,
      .peer = failure.peer,
      .checked = failure.checked,
      .time = utc_now(),
      .version = CANDOR_VERSION,
      .first_rank = rank,
  };
}

std::string merge_key(const Report& report) {
  return fmt::format("{} {} {}", report.fatal, report.code, report.cause);
}

void merge(Report& into, const Report& other) {
  into.ranks.insert(other.ranks.begin(), other.ranks.end());
  into.hosts.insert(other.hosts.begin(), other.hosts.end());
  if (into.device != other.device) into.device.clear();
}

std::string error_string(const Report& report) {
  return fmt::format("Candor: {} ({})", printable(report.summary), report.code);
}

std::string fold_ranks(const std::set<int>& ranks) {
  return (ranks.size() == 1 ? "rank " : "ranks ") + fold_numbers(ranks, 1);
}

std::string fold_hosts(const std::set<std::string>& hosts) {
  constexpr std::string_view digits = "0123456789";
  constexpr size_t most_digits = 9;
  using Pattern = std::tuple<std::string, size_t, std::string>;  // prefix, digits, suffix
  std::map<Pattern, std::set<int>> groups;
  for (const std::string& host : hosts) {
    const std::string name = host.substr(0, host.find('.'));
    const size_t end = name.find_last_of(digits) + 1;
    const size_t begin = end == 0 ? 0 : name.find_last_not_of(digits, end - 1) + 1;
    if (begin == end || end - begin > most_digits) {
      groups[{host, 0, ""}];
    } else {
      groups[{host.substr(0, begin), end - begin, host.substr(end)}].insert(
          std::stoi(host.substr(begin, end - begin)));
    }
  }
  std::vector<std::string> folded;
  for (const auto& [pattern, numbers] : groups) {
    const auto& [prefix, width, suffix] = pattern;
    const std::string runs = fold_numbers(numbers, width);
    folded.push_back(
        fmt::format("{}{}{}", prefix, numbers.size() > 1 ? '[' + runs + ']' : runs, suffix));
  }
  return fmt::to_string(fmt::join(folded, ","));
}

}  // namespace candor
