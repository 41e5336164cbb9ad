// candor doctor: checks this host, the job that a launcher started it in, or a program.
#include <CLI/CLI.hpp>

#include "cli/doctor/binary.h"
#include "cli/doctor/encoding.h"
#include "cli/doctor/examine.h"
#include "cli/doctor/launch.h"
#include "cli/doctor/probes/probe.h"
#include "cli/doctor/text_report.h"

namespace candor::cli {
namespace doctor {
namespace {

struct Options {
  std::optional<std::string> binary;
  bool alone = false;
  int ranks = 1;
  int peers = 0;
  int seconds = 30;
  std::string probe;
};

Result<Diagnosis> diagnose(const Options& options, const Invocation& invocation) {
  const Seconds limit(options.seconds);
  if (options.binary) {
    return examine_binary(*options.binary, invocation.prefix, limit).map([](const Check& check) {
      return Diagnosis{.findings = {check}};
    });
  }
  if (!options.alone && read_launch().is_job) {
    return fail(
        "{}. Checking a job needs Candor's MPI in the same install; --alone checks each host by "
        "itself",
        become({invocation.prefix / "libexec/candor/doctor-job", invocation.json ? "json" : "text",
                std::to_string(options.seconds), std::to_string(options.peers)}));
  }
  return own_executable()
      .and_then([&](const fs::path& candor) { return examine_host(candor, options.ranks, limit); })
      .map([](const Host& host) { return Diagnosis{.hosts = {host}}; });
}

Result<ExitStatus> run(const Options& options, const Invocation& invocation) {
  if (!options.probe.empty()) return run_probe(options.probe, invocation.prefix, options.ranks);
  return diagnose(options, invocation).map([&](const Diagnosis& diagnosis) {
    fmt::print("{}", invocation.json ? as_json(diagnosis) : as_text(diagnosis));
    return exit_status(diagnosis);
  });
}

}  // namespace
}  // namespace doctor

Subcommand add_doctor(CLI::App& app) {
  CLI::App* parser = app.add_subcommand(
      "doctor", "Check this host or, under mpiexec or srun, every host of a job and their links");
  parser->footer(
      "Exits with 0 if nothing needs fixing, 1 if something does, and 2 if it cannot check.");
  auto options = std::make_shared<doctor::Options>();
  const CLI::Range plausible(1, 1'000'000, "");
  parser
      ->add_option("--binary", options->binary,
                   "Instead, say which MPI a program would load, and how to put Candor under it")
      ->type_name("FILE");
  parser->add_flag("--alone", options->alone, "Check only this host, even under a launcher");
  parser
      ->add_option("--ranks", options->ranks,
                   "Without a launcher: how many ranks will share this host")
      ->check(plausible)
      ->capture_default_str();
  parser
      ->add_option("--peers", options->peers,
                   "In a job: how many hosts to measure each against (all up to 16 hosts, else 8)")
      ->check(plausible);
  parser
      ->add_option("--timeout", options->seconds, "How many seconds one check or one pair may take")
      ->check(plausible)
      ->capture_default_str();
  parser->add_option("--probe", options->probe)->group("");  // how the doctor starts its own parts
  return {parser,
          [options](const Invocation& invocation) { return doctor::run(*options, invocation); }};
}

}  // namespace candor::cli
