#include "cli/bench/rounds.h"

#include "cli/bench/job.h"

namespace candor::cli::bench {
namespace {

// One job for all cases of a kind, since starting takes seconds on some stacks, and another after
// each loss.
Result<void> take_turn(Side& side, const Contest& contest, int round, Progress& progress) {
  std::map<Case::Job, CaseQueue> jobs;
  for (const Case& each : contest.cases) {
    if (!side.outcomes[each.name].loss) jobs[each.job()].push_back(each.name);
  }
  for (auto& [job, cases] : jobs) {
    const Command& command = job == Case::Job::crowded ? side.crowd_command : side.command;
    while (!cases.empty()) {
      progress.stage(fmt::format("round {} of {}: {}", round + 1, contest.schedule.rounds,
                                 side.identity.label));
      if (auto ran = run_job(side, command, cases, contest.schedule, progress); !ran) return ran;
    }
  }
  return {};
}

}  // namespace

Result<void> run_rounds(Contest& contest, Progress& progress) {
  for (int round = 0; round < contest.schedule.rounds; ++round) {
    for (size_t turn = 0; turn < contest.sides.size(); ++turn) {
      // A different side goes first in each round.
      Side& side = contest.sides[(round + turn) % contest.sides.size()];
      if (auto taken = take_turn(side, contest, round, progress); !taken) return taken;
    }
  }
  return {};
}

}  // namespace candor::cli::bench
