#include <CLI/CLI.hpp>
#include <memory>

#include "cli/bench/cases.h"
#include "cli/bench/run.h"
#include "cli/columns.h"

namespace candor::cli {
namespace {

std::string list_of_cases() {
  std::vector<Words> lines;
  for (const auto& each : bench::wide_cases()) {
    if (lines.size() == bench::headline_cases().size()) lines.push_back({"", "", "With --wide:"});
    lines.push_back({"", each.name, each.description});
  }
  return "Cases:\n" + align_columns(lines, "<<<");
}

// CLI::Range lets "nan" through.
CLI::Validator duration() {
  const auto check = [](const std::string& text) {
    const double seconds = std::strtod(text.c_str(), nullptr);
    if (seconds > 0 && seconds <= 86400) return std::string();
    return fmt::format("'{}' is not a number of seconds above 0 and up to a day", text);
  };
  return {check, ""};
}

void add_placement_options(CLI::App& parser, bench::Options& options) {
  parser.add_option("--link", options.link, "Put every side on this kind of network")
      ->transform(CLI::IsMember({"auto", "tcp", "verbs"}, CLI::ignore_case));
  auto* hosts = parser.add_option("--hosts", options.hosts, "Run one rank on each of two hosts");
  hosts->type_name("A,B");
  parser.add_option("--launcher", options.launcher, "Start the two ranks with this, not mpiexec")
      ->type_name("COMMAND")
      ->excludes(hosts);
  parser
      .add_option("--work-dir", options.work_dir,
                  "Build and keep the programs here, for all hosts to read")
      ->type_name("FOLDER");
}

void add_schedule_options(CLI::App& parser, bench::Schedule& schedule) {
  // Options take effect in the order of their declaration, so those below override this one.
  parser.add_flag_callback(
      "--quick", [&schedule] { schedule = bench::quick_schedule; }, "Fewer and shorter rounds");
  parser.add_option("--rounds", schedule.rounds, "Turns that each side takes")
      ->check(CLI::Range(1, 1000).description(""))
      ->capture_default_str();
  parser.add_option("--seconds", schedule.seconds, "Time measured for each case in each turn")
      ->check(duration())
      ->capture_default_str();
  parser.add_option("--timeout", schedule.timeout, "Seconds overdue at which a case has hung")
      ->check(duration())
      ->capture_default_str();
}

void add_file_options(CLI::App& parser, bench::Options& options) {
  parser.add_option("--save", options.save, "Write the results here, as JSON")->type_name("FILE");
  parser
      .add_option("--plot", options.plot,
                  "Draw latency, rate and bandwidth, in a .png, .svg or .pdf")
      ->type_name("FILE");
  auto* load = parser.add_option("--load", options.load, "Show a saved run, and measure nothing");
  load->type_name("FILE");
  parser.add_option("--compare", options.compare, "Compare two saved runs, the older first")
      ->type_name("FILE")
      ->expected(2)
      ->excludes(load, "--save", "--plot");
}

}  // namespace

Subcommand add_bench(CLI::App& app) {
  auto* parser = app.add_subcommand("bench", "Compare Candor's speed with that of other MPIs");
  auto options = std::make_shared<bench::Options>();
  parser
      ->add_option("--against", options->against,
                   "An MPI to compare with; repeatable (default: the distribution's)")
      ->type_name("PREFIX");
  parser->add_option("--cases", options->cases, "Names or globs, such as 'halo,stream-*'")
      ->type_name("LIST");
  parser->add_flag("--wide", options->wide, "Choose among all cases, not only the headline ones");
  add_file_options(*parser, *options);
  add_schedule_options(*parser, options->schedule);
  add_placement_options(*parser, *options);
  parser->footer(list_of_cases());
  return {parser, [options](const Invocation& invocation) { return run(*options, invocation); }};
}

}  // namespace candor::cli
