// candor config: the settings that a job started from here would run with.
#include <unistd.h>

#include <CLI/CLI.hpp>

#include "cli/columns.h"
#include "cli/subcommand.h"
#include "diag/json_text.h"
#include "diag/settings.h"
#include "diag/text.h"

namespace candor::cli {
namespace {

void print_manual_table() {
  fmt::print("| Setting | Values | Default | Meaning |\n|---|---|---|---|\n");
  for (const SettingSpec& spec : setting_specs()) {
    fmt::print("| `{}` | {} | {} | {} |\n", spec.name, spec.allowed, spec.default_text,
               spec.meaning);
  }
}

ExitStatus print_settings(const Invocation& invocation) {
  const LoadedSettings loaded = load_settings(site_file(invocation.prefix), environ);
  std::vector<Words> rows{{"setting", "value", "from", "default"}};
  auto entries = nlohmann::ordered_json::array();
  for (const SettingSpec& spec : setting_specs()) {
    const auto given = loaded.given_for(spec);
    const auto value = given.value_or(GivenValue{std::string(spec.default_text), "the default"});
    rows.push_back({std::string(spec.name), printable(value.text), printable(value.origin),
                    std::string(given ? spec.default_text : "")});
    entries.push_back({{"name", spec.name},
                       {"value", value.text},
                       {"origin", value.origin},
                       {"default", spec.default_text},
                       {"allowed", spec.allowed},
                       {"meaning", spec.meaning}});
  }
  fmt::print("{}", invocation.json ? json_text(entries) : align_columns(rows, "<<<<"));
  for (const auto* complaints : {&loaded.unknown_names, &loaded.bad_values}) {
    for (const Failure& failure : *complaints)
      fmt::print(stderr, "candor config: {}: {}\n", printable(failure.step),
                 printable(failure.cause));
  }
  return loaded.unknown_names.empty() && loaded.bad_values.empty() ? ExitStatus::success
                                                                   : ExitStatus::found_a_fault;
}

}  // namespace

Subcommand add_config(CLI::App& app) {
  CLI::App* parser =
      app.add_subcommand("config", "List the settings, their values and where they come from");
  const CLI::Option* markdown =
      parser->add_flag("--markdown")->description("Print the manual's table of settings");
  return {parser, [markdown](const Invocation& invocation) {
            if (markdown->count() == 0) return print_settings(invocation);
            print_manual_table();
            return ExitStatus::success;
          }};
}

}  // namespace candor::cli
