#include <algorithm>
#include <map>
#include <set>

#include "cli/doctor/compare_hosts.h"
#include "cli/doctor/encoding.h"
#include "cli/doctor/job/measure.h"
#include "cli/doctor/job/roles.h"
#include "cli/doctor/pairs.h"
#include "cli/progress.h"

namespace candor::cli::doctor {
namespace {

constexpr size_t sampled_peers = 8;

class Coordinator {
 public:
  Coordinator(const Job& job, Mail& mail) : job_(job), mail_(mail) {}

  Survey run(Host own) {
    gather(std::move(own));
    const size_t hosts = members_.size();
    const size_t by_default = hosts <= most_hosts_in_matrix ? hosts : sampled_peers;
    const auto rounds = plan_rounds(hosts, job_.peers == 0 ? by_default : job_.peers);
    size_t planned = 0;
    for (size_t i = 0; i < rounds.size(); ++i) {
      progress_.stage(
          fmt::format("measuring pairs of {} hosts, round {} of {}", hosts, i + 1, rounds.size()));
      play(rounds[i]);
      planned += rounds[i].size();
    }
    survey_.diagnosis.sampled = planned < hosts * (hosts - 1) / 2;
    if (survey_.orderly) {
      for (const int rank : everyone_) order(rank, dismissal, after(job_.limit));
    }
    conclude();
    return survey_;
  }

 private:
  void gather(Host own) {
    std::vector<Host>& hosts = survey_.diagnosis.hosts;
    int missing = job_.ranks - own.ranks;
    std::map<std::string, std::pair<int, Host>> by_name{{own.name, {0, own}}};
    for (const Deadline deadline = after(job_.limit + grace); missing > 0;) {
      const auto letter = mail_.receive(Tag::findings, deadline);
      const auto host = letter ? decode<Host>(letter->text) : std::nullopt;
      if (!host) break;
      missing -= host->ranks;
      // A host that the launcher was given twice has two members, of which one will do.
      const auto [known, is_new] = by_name.try_emplace(host->name, letter->sender, *host);
      if (!is_new) known->second.second.ranks += host->ranks;
      everyone_.push_back(letter->sender);
      order(letter->sender, stand_by, deadline);
    }
    for (auto& [name, member] : by_name) {
      members_.push_back(member.first);
      hosts.push_back(std::move(member.second));
    }
    if (missing > 0)
      lose(fmt::format(
          "{} of the {} ranks did not reach rank 0; their hosts print their own findings", missing,
          job_.ranks));
  }

  void play(const Round& round) {
    std::map<int, int> peers;
    for (const Pair& pair : round) {
      const int one = members_[pair.from];
      const int other = members_[pair.to];
      if (!lost_.contains(one) && !lost_.contains(other))
        peers.insert({{one, other}, {other, one}});
    }
    const Deadline deadline = after(job_.limit);
    for (const int rank : everyone_) {
      if (!lost_.contains(rank))
        order(rank, peers.contains(rank) ? std::to_string(peers[rank]) : std::string(stand_by),
              deadline);
    }
    std::map<int, Pair> results;
    const Deadline last_call = after(job_.limit + grace);
    if (peers.contains(0)) results[0] = measure(0, peers[0], after(job_.limit));
    while (results.size() < peers.size()) {
      const auto letter = mail_.receive(Tag::result, last_call);
      if (!letter) break;
      const auto result = decode<Pair>(letter->text);
      if (result && peers.contains(letter->sender)) results[letter->sender] = *result;
    }
    for (const Pair& pair : round) {
      if (peers.contains(members_[pair.from])) record(pair, results);
    }
  }

  void record(const Pair& planned, std::map<int, Pair>& results) {
    const auto [leader, follower] = std::minmax(members_[planned.from], members_[planned.to]);
    for (const int rank : {leader, follower}) {
      if (results.try_emplace(rank, Pair{.failure = "no answer in time"}).second)
        lost_.insert(rank);
    }
    Pair pair = results[leader];
    if (pair.failure.empty()) pair.failure = results[follower].failure;
    pair.from = planned.from;
    pair.to = planned.to;
    survey_.orderly &= pair.failure.empty();
    survey_.diagnosis.pairs.push_back(pair);
  }

  void order(int rank, std::string_view text, Deadline deadline) {
    if (mail_.send(rank, Tag::order, std::string(text), deadline)) return;
    lost_.insert(rank);
    survey_.orderly = false;
  }

  void lose(const std::string& cause) {
    survey_.orderly = false;
    survey_.diagnosis.findings.push_back(
        fault("job", {.code = Code::peer_unreachable, .cause = cause}, Level::error));
  }

  void conclude() {
    Diagnosis& diagnosis = survey_.diagnosis;
    if (!lost_.empty()) {
      Words names;
      for (size_t i = 0; i < members_.size(); ++i) {
        if (lost_.contains(members_[i])) names.push_back(diagnosis.hosts[i].name);
      }
      shorten(names, sampled_peers);
      lose(
          fmt::format("later pairs were not measured on {}, after a failure there", listed(names)));
    }
    if (diagnosis.hosts.size() == 1) return;
    for (const Checks& more :
         {shared_faults(diagnosis.hosts), judge_pairs(diagnosis.hosts, diagnosis.pairs),
          differences(diagnosis.hosts)}) {
      diagnosis.findings.insert(diagnosis.findings.end(), more.begin(), more.end());
    }
  }

  const Job& job_;
  Mail& mail_;
  Progress progress_{stderr};
  Survey survey_;
  std::vector<int> members_;   // the rank that measures for each host
  std::vector<int> everyone_;  // that waits for orders
  std::set<int> lost_;
};

}  // namespace

Survey coordinate(const Job& job, Mail& mail, Host own) {
  return Coordinator(job, mail).run(std::move(own));
}

}  // namespace candor::cli::doctor
