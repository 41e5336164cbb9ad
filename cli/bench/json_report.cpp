#include <nlohmann/json.hpp>

#include "cli/bench/comparison.h"
#include "cli/bench/report.h"
#include "diag/json_text.h"

namespace candor::cli::bench {
namespace {

using Json = nlohmann::ordered_json;

Json describe(const std::optional<Loss>& loss) {
  if (!loss) return nullptr;
  return {{"kind", name_of(loss->kind)}, {"detail", loss->detail}};
}

Json describe(const Side& side) {
  return {{"label", side.identity.label},
          {"library", side.identity.library},
          {"prefix", side.prefix.string()},
          {"command", side.command.words},
          {"environment", side.command.environment},
          {"ranks", side.ranks},
          {"footprints", side.footprints},
          {"shutdown_fault", describe(side.shutdown_fault)}};
}

Json describe(const std::optional<Timing>& timing, const Outcome& outcome) {
  Json result{{"median", timing ? Json(timing->median) : Json()},
              {"spread", timing ? Json(timing->spread) : Json()},
              {"transport", timing ? Json(timing->transport) : Json()},
              {"comparable", timing && timing->comparable},
              {"loss", describe(outcome.loss)},
              {"samples", Json::array()}};
  for (const auto& sample : outcome.samples)
    result["samples"].push_back(Json(nlohmann::json(sample)));
  return result;
}

Json describe(const Row& row, const std::vector<Side>& sides) {
  Json entry{{"name", row.measured.name},
             {"description", row.measured.description},
             {"unit", row.measured.unit},
             {"bytes", row.measured.bytes},
             {"ratio", row.ratio ? Json(row.ratio->value) : Json()},
             {"best_peer", row.ratio ? Json(sides[row.ratio->best_peer].identity.label) : Json()}};
  for (size_t i = 0; i < sides.size(); ++i) {
    entry["results"][sides[i].identity.label] =
        describe(row.timings[i], sides[i].outcomes.at(row.measured.name));
  }
  return entry;
}

}  // namespace

std::string json_report(const Contest& contest) {
  const Comparison comparison = compare(contest);
  const auto& mean = comparison.geometric_mean;
  Json report{{"format_version", format_version},
              {"candor_version", contest.candor_version},
              {"link", contest.link ? name_of(*contest.link) : "auto"},
              {"rounds", contest.schedule.rounds},
              {"seconds", contest.schedule.seconds},
              {"geometric_mean", mean ? Json(*mean) : Json()}};
  for (const auto& side : contest.sides) report["sides"].push_back(describe(side));
  for (const auto& row : comparison.rows) report["cases"].push_back(describe(row, contest.sides));
  return json_text(report);
}

}  // namespace candor::cli::bench
