#include "connmgr/verdicts.h"

namespace candor::connmgr {
namespace {

constexpr size_t most_per_host = 256;

std::string name_of(Path path) {
  path.mtu = 0;
  return describe(path);
}

}  // namespace

void Verdicts::record(const std::string& host, const Verdict& verdict, Time now) {
  const std::string name = name_of(verdict.path);
  if (verdict.mtu < verdict.path.mtu) {
    hosts_[host][name] = {verdict, now};
  } else if (const auto known = hosts_.find(host); known != hosts_.end()) {
    // A path that works at a lowered MTU keeps that verdict.
    std::erase_if(known->second, [&](const auto& entry) {
      return entry.first == name && entry.second.verdict.mtu < verdict.mtu;
    });
  }
}

void Verdicts::hear(const std::string& host, const std::vector<Verdict>& verdicts, Time now) {
  for (const auto& [theirs, mtu] : verdicts) {
    if (hosts_[host].size() >= most_per_host) return;
    const Path path = reversed(theirs);
    hosts_[host].try_emplace(name_of(path), Entry{{path, mtu}, now});
  }
}

std::vector<Verdict> Verdicts::about(const std::string& host) const {
  std::vector<Verdict> verdicts;
  if (const auto known = hosts_.find(host); known != hosts_.end()) {
    for (const auto& [name, entry] : known->second) verdicts.push_back(entry.verdict);
  }
  return verdicts;
}

std::vector<Path> Verdicts::apply(const std::string& host, std::vector<Path> paths,
                                  Time retry_before) const {
  const auto known = hosts_.find(host);
  if (known == hosts_.end()) return paths;
  std::multimap<Time, Path> ranked;
  for (Path& path : paths) {
    const auto found = known->second.find(name_of(path));
    if (found == known->second.end()) {
      ranked.emplace(Time::min(), path);
    } else if (const auto& [verdict, time] = found->second; verdict.mtu != 0) {
      path.mtu = std::min(path.mtu, verdict.mtu);
      ranked.emplace(Time::min(), path);
    } else if (time < retry_before) {
      ranked.emplace(time, path);
    }
  }
  paths.clear();
  for (auto& [time, path] : ranked) paths.push_back(std::move(path));
  return paths;
}

}  // namespace candor::connmgr
