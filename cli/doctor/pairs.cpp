#include "cli/doctor/pairs.h"
#include "diag/text.h"

#include <algorithm>
#include <map>

namespace candor::cli::doctor {
namespace {

constexpr double slow_factor = 2;
constexpr size_t most_pairs_listed = 10;

bool has_rdma(const Host& host) {
  return std::ranges::any_of(host.checks, [](const Check& check) {
    return check.name == "rdma" && check.level == Level::ok;
  });
}

// The better of the two middle values, since one bad host of four spoils half of the pairs.
template <class Better>
double typical(const std::vector<Pair*>& pairs, double Pair::*figure, Better better) {
  std::vector<double> values;
  for (const Pair* pair : pairs) values.push_back(pair->*figure);
  std::ranges::sort(values, better);
  return values[(values.size() - 1) / 2];
}

// Collects the pairs that have one complaint.
class Complaint {
 public:
  Complaint(const std::vector<Host>& hosts, Check check)
      : hosts_(hosts), check_(std::move(check)) {}

  void add(const Pair& pair, std::string_view what) {
    check_.details.push_back(
        fmt::format("{} and {}: {}", hosts_[pair.from].name, hosts_[pair.to].name, what));
    for (const size_t host : {pair.from, pair.to}) ++counts_[host];
  }

  void file_in(Checks& checks) {
    const size_t pairs = check_.details.size();
    if (pairs == 0) return;
    check_.text += ": " + plural(pairs, "pair");
    for (const auto& [host, count] : counts_) {
      if (count == pairs && pairs > 1) check_.text += ", all with " + hosts_[host].name;
    }
    shorten(check_.details, most_pairs_listed);
    checks.push_back(check_);
  }

 private:
  const std::vector<Host>& hosts_;
  Check check_;
  std::map<size_t, size_t> counts_;
};

void mark_slow(const std::vector<Pair*>& alike, Complaint& slow) {
  const double latency = typical(alike, &Pair::latency_us, std::less());
  const double bandwidth = typical(alike, &Pair::megabytes_per_second, std::greater());
  for (Pair* pair : alike) {
    Words faults;
    if (pair->latency_us > latency * slow_factor) {
      pair->outliers.emplace_back("latency");
      faults.push_back(fmt::format("{:.1f} us where {:.1f} is typical", pair->latency_us, latency));
    }
    if (pair->megabytes_per_second < bandwidth / slow_factor) {
      pair->outliers.emplace_back("bandwidth");
      faults.push_back(fmt::format("{:.0f} MB/s where {:.0f} is typical",
                                   pair->megabytes_per_second, bandwidth));
    }
    if (!faults.empty()) slow.add(*pair, listed(faults));
  }
}

}  // namespace

// A round-robin tournament: host i meets the host whose number makes their sum the round's, and the
// one that would meet itself meets the last. A sample spreads its rounds evenly, near and far.
std::vector<Round> plan_rounds(size_t hosts, size_t most_rounds) {
  if (hosts < 2) return {};
  const size_t circle = hosts % 2 == 0 ? hosts - 1 : hosts;
  std::vector<Round> rounds(std::min(circle, most_rounds));
  for (size_t round = 0; round < rounds.size(); ++round) {
    const size_t sum = round * circle / rounds.size();
    for (size_t host = 0; host < circle; ++host) {
      size_t partner = (sum + circle - host) % circle;
      if (partner == host) partner = circle;
      if (host < partner && partner < hosts) rounds[round].push_back({host, partner});
    }
  }
  return rounds;
}

Checks judge_pairs(const std::vector<Host>& hosts, std::vector<Pair>& pairs) {
  Complaint failed(
      hosts, fault("pairs", {.code = Code::peer_unreachable, .cause = "no transfer got through"},
                   Level::error));
  Complaint fell_back(
      hosts,
      fault("link", {.code = Code::path_failed, .cause = "TCP between hosts that both have RDMA"},
            Level::warning));
  // Only a note, since distance and other jobs' traffic slow a pair too.
  Complaint slow(hosts, {.name = "speed",
                         .level = Level::note,
                         .text = "well below the rest",
                         .fix = "(administrator) if it is so on every run, check those hosts' "
                                "load, cables and port counters"});
  std::map<std::string, std::vector<Pair*>> by_link;
  for (Pair& pair : pairs) {
    if (!pair.failure.empty()) {
      pair.outliers.emplace_back("link");
      failed.add(pair, pair.failure);
    } else {
      by_link[pair.link].push_back(&pair);
    }
  }
  for (const auto& [link, alike] : by_link) {
    for (Pair* pair : alike) {
      const bool could_use_rdma = has_rdma(hosts[pair->from]) && has_rdma(hosts[pair->to]);
      if (link != "tcp" || !(could_use_rdma || by_link.contains("rdma"))) continue;
      pair->outliers.emplace_back("link");
      if (could_use_rdma) fell_back.add(*pair, link);
    }
    mark_slow(alike, slow);
  }
  Checks checks;
  for (Complaint* complaint : {&failed, &fell_back, &slow}) complaint->file_in(checks);
  return checks;
}

}  // namespace candor::cli::doctor
