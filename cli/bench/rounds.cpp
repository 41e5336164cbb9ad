#include "cli/bench/rounds.h"

#include "cli/bench/job.h"

namespace candor::cli::bench {
namespace {

// Starting takes seconds on some stacks, so cases share a job. But machines drift, so the sides
// take turns at a few cases at a time.
std::vector<std::vector<Case>> batches_of(const std::vector<Case>& cases) {
  std::vector<std::vector<Case>> batches;
  for (const Case& each : cases) {
    if (batches.empty() || batches.back().size() == headline_cases().size() ||
        batches.back().back().job() != each.job()) {
      batches.emplace_back();
    }
    batches.back().push_back(each);
  }
  return batches;
}

// One job, and another after each loss.
Result<void> take_turn(Side& side, const std::vector<Case>& batch, const Schedule& schedule,
                       Progress& progress) {
  CaseQueue cases;
  for (const Case& each : batch) {
    if (!side.outcomes[each.name].loss) cases.push_back(each.name);
  }
  const auto& command =
      batch.front().job() == Case::Job::crowded ? side.crowd_command : side.command;
  while (!cases.empty()) {
    if (auto ran = run_job(side, command, cases, schedule, progress); !ran) return ran;
  }
  return {};
}

}  // namespace

Result<void> run_rounds(Contest& contest, Progress& progress) {
  const Schedule& schedule = contest.schedule;
  for (int round = 0; round < schedule.rounds; ++round) {
    for (const auto& batch : batches_of(contest.cases)) {
      for (size_t turn = 0; turn < contest.sides.size(); ++turn) {
        // A different side goes first in each round.
        Side& side = contest.sides[(round + turn) % contest.sides.size()];
        progress.stage(
            fmt::format("round {} of {}: {}", round + 1, schedule.rounds, side.identity.label));
        if (auto taken = take_turn(side, batch, schedule, progress); !taken) return taken;
      }
    }
  }
  return {};
}

}  // namespace candor::cli::bench
