#include "cli/bench/saved_run.h"

#include <algorithm>

#include "cli/bench/report.h"

namespace candor::cli::bench {
namespace {

using Saved = nlohmann::json;

std::optional<Loss> loss_from(const Saved& saved) {
  if (saved.is_null()) return std::nullopt;
  Loss loss{Loss::Kind::failed, saved.at("detail")};
  for (const auto kind : {Loss::Kind::hung, Loss::Kind::wrong_payload}) {
    if (saved.at("kind") == name_of(kind)) loss.kind = kind;
  }
  return loss;
}

Side side_from(const Saved& saved) {
  return {.identity = {Stack::unknown, saved.at("label"), saved.at("library")},
          .prefix = saved.at("prefix").get<std::string>(),
          .command = {saved.at("command").get<Words>(), saved.at("environment").get<Environment>()},
          .ranks = saved.at("ranks").get<Words>(),
          .footprints = saved.value("footprints", std::vector<Footprint>()),
          .shutdown_fault = loss_from(saved.at("shutdown_fault"))};
}

Case case_from(const Saved& saved) {
  Case measured{saved.at("name"), saved.at("unit"), saved.at("description")};
  // A file may have no sizes.
  const auto known = std::ranges::find(headline_cases(), measured.name, &Case::name);
  measured.bytes = saved.value("bytes", known != headline_cases().end() ? known->bytes : 0);
  return measured;
}

bool is_usable(const Outcome& outcome) {
  return (outcome.loss || !outcome.samples.empty()) &&
         std::ranges::all_of(outcome.samples,
                             [](const Sample& each) { return each.microseconds > 0; });
}

Result<Contest> contest_from(const Saved& saved) {
  if (const int version = saved.at("format_version"); version > format_version)
    return fail("its format, {}, is that of a later Candor", version);
  Contest contest{.schedule = {.rounds = saved.at("rounds"), .seconds = saved.at("seconds")},
                  .candor_version = saved.at("candor_version")};
  for (const Link link : {Link::tcp, Link::verbs}) {
    if (saved.at("link") == name_of(link)) contest.link = link;
  }
  for (const Saved& side : saved.at("sides")) contest.sides.push_back(side_from(side));
  if (contest.sides.empty()) return fail("it has no sides");
  for (const Saved& row : saved.at("cases")) {
    const Case& measured = contest.cases.emplace_back(case_from(row));
    for (Side& side : contest.sides) {
      const Saved& result = row.at("results").at(side.identity.label);
      const Outcome& outcome = side.outcomes[measured.name] = {
          result.at("samples").get<std::vector<Sample>>(), loss_from(result.at("loss"))};
      if (!is_usable(outcome))
        return fail("{} has no time for {}", side.identity.label, measured.name);
    }
  }
  return contest;
}

}  // namespace

Result<Contest> load_run(const fs::path& file) {
  const auto text = read_file(file);
  if (!text) return fail("cannot read '{}'", file.string());
  Result<Contest> contest;
  try {
    contest = contest_from(Saved::parse(*text));
  } catch (const Saved::exception& error) {
    contest = fail("{}", error.what());
  }
  if (contest) return contest;
  return fail("cannot use '{}' as a saved run: {}", file.string(), contest.error());
}

}  // namespace candor::cli::bench
