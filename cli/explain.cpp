// candor explain: the catalogue's page for a code or a message, or a saved report.
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>

#include "cli/explain/lookup.h"
#include "cli/explain/pages.h"
#include "cli/subcommand.h"
#include "cli/words.h"
#include "diag/saved_report.h"
#include "diag/text.h"

namespace candor::cli {
namespace {

// A code wins over a file of the same name, which is still reached as ./name.
bool means_a_file(const std::string& asked) {
  std::error_code unreadable;
  if (!code_named(asked) && std::filesystem::exists(asked, unreadable)) return true;
  const bool like_a_path =
      asked.ends_with(".json") || asked.starts_with('/') || asked.starts_with("./");
  return like_a_path && !explain::look_up(asked);
}

Result<std::string> answer(const std::string& asked, bool json) {
  if (asked.empty()) {
    std::vector<Code> all;
    for (const CatalogueEntry& entry : catalogue()) all.push_back(entry.code);
    return json ? explain::pages_as_json(all) : explain::code_list();
  }
  if (!means_a_file(asked))
    return explain::look_up(asked).map(json ? explain::pages_as_json : explain::pages);
  const auto report = load_report(asked);
  if (!report) return fail("cannot show '{}': {}", printable(asked), printable(report.error()));
  return json ? encode_saved_report(*report) : explain::report_with_events(*report);
}

}  // namespace

Subcommand add_explain(CLI::App& app) {
  CLI::App* parser = app.add_subcommand(
      "explain", "Explain a report's code, or show a saved report; alone, list the codes");
  auto words = std::make_shared<Words>();
  CLI::Option* what = parser->add_option(
      "what", *words,
      "A code such as no-rdma, another MPI's error message, or a saved report's file");
  const CLI::Option* markdown = parser->add_flag("--markdown")
                                    ->description("Print the manual's page of codes")
                                    ->excludes(what);
  return {parser, [words, markdown](const Invocation& invocation) {
            const auto text = markdown->count() > 0
                                  ? explain::manual()
                                  : answer(fmt::to_string(fmt::join(*words, " ")), invocation.json);
            return text.map([](const std::string& shown) {
              fmt::print("{}", shown);
              return ExitStatus::success;
            });
          }};
}

}  // namespace candor::cli
