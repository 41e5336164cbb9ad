#include "cli/doctor/compare_hosts.h"

#include <algorithm>
#include <span>

#include "diag/report.h"

namespace candor::cli::doctor {
namespace {

constexpr size_t most_variants = 5;

struct Group {
  const Check* check;
  std::set<std::string> hosts;
};

// In order of first appearance.
template <class Wanted>
std::vector<Group> group_alike(const std::vector<Host>& hosts, Wanted wanted) {
  std::vector<Group> groups;
  for (const Host& host : hosts) {
    for (const Check& check : host.checks) {
      if (!wanted(check)) continue;
      auto group = std::ranges::find_if(groups, [&check](const Group& known) {
        return known.check->name == check.name && known.check->trait == check.trait &&
               known.check->fix == check.fix;
      });
      if (group == groups.end()) group = groups.insert(group, {&check});
      group->hosts.insert(host.name);
    }
  }
  return groups;
}

}  // namespace

Checks shared_faults(const std::vector<Host>& hosts) {
  Checks faults;
  for (const Group& group :
       group_alike(hosts, [](const Check& check) { return check.level >= Level::warning; })) {
    Check& check = faults.emplace_back(*group.check);
    check.details.insert(check.details.begin(), "where: " + fold_hosts(group.hosts));
  }
  std::ranges::stable_sort(faults, std::greater(), &Check::level);
  return faults;
}

Checks differences(const std::vector<Host>& hosts) {
  // A fault is shown in full already.
  auto groups = group_alike(hosts, [](const Check& check) {
    return check.level < Level::warning && !check.trait.empty();
  });
  Checks found;
  while (!groups.empty()) {
    const std::string name = groups.front().check->name;
    const auto others =
        std::stable_partition(groups.begin(), groups.end(),
                              [&name](const Group& group) { return group.check->name == name; });
    const std::span variants(groups.begin(), others);
    std::ranges::stable_sort(variants, std::greater(),
                             [](const Group& group) { return group.hosts.size(); });
    std::set<std::string> odd;
    Words details;
    for (const Group& variant : variants) {
      if (variant.hosts == variants.front().hosts && !details.empty()) continue;
      if (!details.empty()) odd.insert(variant.hosts.begin(), variant.hosts.end());
      details.push_back(fmt::format("{}: {}", fold_hosts(variant.hosts), variant.check->trait));
    }
    shorten(details, most_variants);
    if (!odd.empty())
      found.push_back({name, Level::note, "differs on " + fold_hosts(odd), details});
    groups.erase(groups.begin(), others);
  }
  return found;
}

}  // namespace candor::cli::doctor
