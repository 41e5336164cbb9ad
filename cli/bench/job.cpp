#include "cli/bench/job.h"

#include <cmath>

#include "cli/process.h"

namespace candor::cli::bench {
namespace {

constexpr size_t kept_output_lines = 12;

// Follows one job's output.
class Job {
 public:
  Job(Side& side, CaseQueue& cases, Progress& progress)
      : side_(side), cases_(cases), progress_(progress) {}

  // True if the line shows progress.
  bool read(std::string_view line) {
    if (const auto start = parse<StartRecord>(line); start && !started_) {
      started_ = true;
      side_.ranks = start->ranks;
    } else if (const auto sample = parse<Sample>(line); sample && is_next(*sample)) {
      accept(*sample);
    } else if (const auto footprint = parse<Footprint>(line)) {
      side_.footprints.push_back(*footprint);
    } else {
      keep(line);
      return false;
    }
    progress_.detail(cases_.empty() ? "ending" : cases_.front());
    return true;
  }

  void end(const Ending& ending) {
    if (cases_.empty() && ending.kind == Ending::Kind::succeeded) return;
    const auto kind =
        ending.kind == Ending::Kind::timed_out ? Loss::Kind::hung : Loss::Kind::failed;
    if (cases_.empty()) {
      side_.shutdown_fault = report(kind, "at shutdown", ending.description);
    } else if (started_) {
      lose_next(report(kind, fmt::format("in {}", cases_.front()), ending.description));
    } else {
      const Loss loss = report(kind, "at start-up", ending.description);
      while (!cases_.empty()) lose_next(loss);
    }
  }

 private:
  bool is_next(const Sample& sample) const {
    return !cases_.empty() && sample.case_name == cases_.front();
  }

  void accept(const Sample& sample) {
    side_.outcomes[cases_.front()].samples.push_back(sample);
    if (sample.wrong_words == 0) return cases_.pop_front();
    lose_next(report(Loss::Kind::wrong_payload, "in " + sample.case_name,
                     fmt::format("received {} wrong words", sample.wrong_words)));
  }

  void lose_next(const Loss& loss) {
    side_.outcomes[cases_.front()].loss = loss;
    cases_.pop_front();
  }

  // A healthy Candor prints nothing, so all that it says is shown. Peers chatter.
  void keep(std::string_view line) {
    if (side_.identity.stack == Stack::candor) progress_.note(line);
    if (!line.empty() && output_.size() < kept_output_lines) output_.emplace_back(line);
  }

  Loss report(Loss::Kind kind, std::string_view when, std::string_view what) {
    std::string detail = fmt::format("{} {}: the job {}", name_of(kind), when, what);
    const std::string summary = detail;
    for (const auto& line : std::exchange(output_, {})) detail += "\n  " + line;
    const bool output_was_shown = side_.identity.stack == Stack::candor;
    progress_.note(fmt::format("{} {}", side_.identity.label, output_was_shown ? summary : detail));
    return {kind, detail};
  }

  Side& side_;
  CaseQueue& cases_;
  Progress& progress_;
  bool started_ = false;
  Words output_;
};

}  // namespace

Result<void> run_job(Side& side, Command command, CaseQueue& cases, const Schedule& schedule,
                     Progress& progress) {
  // Ranks that are out of our reach end themselves, but only well after we have called it a hang.
  const double give_up_seconds = std::ceil(schedule.case_limit()) + 10;
  command.words.push_back(fmt::to_string(schedule.seconds));
  command.words.push_back(fmt::format("{:.0f}", give_up_seconds));
  command.words.insert(command.words.end(), cases.begin(), cases.end());

  Job job(side, cases, progress);
  const auto ending = supervise(command, Seconds(schedule.case_limit()),
                                [&](std::string_view line) { return job.read(line); });
  CANDOR_TRY(ending);
  job.end(*ending);
  return {};
}

}  // namespace candor::cli::bench
