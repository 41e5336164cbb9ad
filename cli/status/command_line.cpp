// candor status: what the ranks of a running job are doing.
#include <CLI/CLI.hpp>
#include <cmath>

#include "cli/status/canvass.h"
#include "cli/status/views.h"
#include "cli/subcommand.h"
#include "diag/text.h"

namespace candor::cli {
namespace {

using namespace status;

struct Options {
  std::string job;
  bool list = false;
  std::optional<int> rank;
  double timeout = 3;
};

void print_jobs(const std::vector<LocalJob>& jobs, bool json) {
  fmt::print("{}", json ? jobs_as_json(jobs) : jobs_as_text(jobs));
  std::fflush(stdout);  // ahead of the message that refers to it
}

Result<LocalJob> choose_job(const LocalJobs& found, const std::string& name, bool json) {
  const std::vector<LocalJob> named = jobs_named(found.open, name);
  if (named.size() == 1) return named.front();
  if (found.open.empty()) {
    return fail("no job of yours has a rank on this host; {}",
                found.has_others
                    ? "another user's has, which only its owner or root can query"
                    : "run this on one of the job's hosts, in its container if it has one");
  }
  print_jobs(named.empty() ? found.open : named, json);
  if (!named.empty())
    return fail("there are {} jobs; choose one with 'candor status JOB'", named.size());
  return fail("'{}' is neither the id of a listed job nor the id of one of its processes",
              printable(name));
}

Result<ExitStatus> show_rank(const Census& census, int rank, bool json) {
  if (const auto state = census.states.find(rank); state != census.states.end()) {
    fmt::print("{}", json ? rank_as_json(state->second) : rank_as_text(state->second));
    return ExitStatus::success;
  }
  if (census.ranks != 0 && rank >= census.ranks) {
    return fail("there is no rank {}; this job's ranks are 0 to {}", rank, census.ranks - 1);
  }
  fmt::print(stderr, "candor status: rank {} does not answer, so here is the whole job\n", rank);
  return ExitStatus::found_a_fault;
}

Result<ExitStatus> run(const Options& options, bool json) {
  if (std::isnan(options.timeout)) return fail("--timeout takes a number of seconds");
  const auto found = find_local_jobs();
  CANDOR_TRY(found);
  if (options.list) {
    print_jobs(jobs_named(found->open, options.job), json);
    return ExitStatus::success;
  }
  const auto job = choose_job(*found, options.job, json);
  CANDOR_TRY(job);
  const auto census = canvass(*job, options.rank, Seconds(options.timeout));
  CANDOR_TRY(census);
  if (options.rank) {
    auto shown = show_rank(*census, *options.rank, json);
    if (shown != ExitStatus::found_a_fault) return shown;
  }
  const Blame blame = find_blame(*census);
  fmt::print("{}", json ? job_as_json(*census, blame) : job_as_text(*census, blame));
  return census->silent.empty() ? ExitStatus::success : ExitStatus::found_a_fault;
}

}  // namespace

Subcommand add_status(CLI::App& app) {
  const auto options = std::make_shared<Options>();
  CLI::App* parser =
      app.add_subcommand("status", "Show what the ranks of a running job are waiting for");
  parser->add_option("job", options->job,
                     "The job's id, or the process id of a rank or of its launcher; needed only if "
                     "there are several");
  CLI::Option* list = parser->add_flag("--list", options->list, "List the jobs on this host");
  parser
      ->add_option("-r,--rank", options->rank,
                   "Show this rank's messages, connections and registered memory")
      // Launchers pad ranks with zeros, which the parser would take for octal.
      ->transform([](const std::string& text) {
        return text.substr(
            std::min(text.find_first_not_of('0'), std::max<size_t>(text.size(), 1) - 1));
      })
      ->check(CLI::Range(0, std::numeric_limits<int>::max()).description(""))
      ->excludes(list);
  parser->add_option("--timeout", options->timeout, "Seconds that each rank has to answer")
      ->check(CLI::Range(0.01, 3600.0).description(""))
      ->capture_default_str();
  parser->footer(
      "Run it on any of the job's hosts, as its owner or root. The exit status is 0 if every rank\n"
      "answered, 1 if some did not, and 2 if no job was shown.");
  return {parser,
          [options](const Invocation& invocation) { return run(*options, invocation.json); }};
}

}  // namespace candor::cli
