#include "cli/explain/pages.h"

#include <fmt/ranges.h>

#include "cli/columns.h"
#include "diag/json_text.h"
#include "diag/other_messages.h"
#include "diag/text.h"

namespace candor::cli::explain {
namespace {

constexpr size_t page_width = 80;
constexpr size_t manual_width = 100;

std::vector<OtherMessage> messages_for(Code code) {
  std::vector<OtherMessage> messages;
  std::ranges::copy_if(other_messages(), std::back_inserter(messages),
                       [code](const OtherMessage& message) { return message.code == code; });
  return messages;
}

std::string page(const CatalogueEntry& entry) {
  std::string text =
      fmt::format("{}: {}\n\n{}\n{}", entry.name, entry.summary, wrap(entry.meaning, page_width),
                  wrap(fmt::format("fix: {}", entry.fix), page_width));
  const auto messages = messages_for(entry.code);
  if (!messages.empty()) text += "\nFor the same fault, other libraries can print:\n";
  for (const auto& message : messages)
    text += fmt::format("  {}: {}\n", message.source, message.text);
  return text;
}

}  // namespace

std::string code_list() {
  std::vector<Words> rows;
  for (const CatalogueEntry& entry : catalogue())
    rows.push_back({std::string(entry.name), std::string(entry.summary)});
  return align_columns(rows, "<<");
}

std::string pages(const std::vector<Code>& codes) {
  Words texts;
  if (codes.size() > 1)
    texts.push_back(fmt::format("That message can mean {} things.\n", codes.size()));
  for (const Code code : codes) texts.push_back(page(describe(code)));
  return fmt::to_string(fmt::join(texts, "\n"));
}

std::string pages_as_json(const std::vector<Code>& codes) {
  auto list = nlohmann::ordered_json::array();
  for (const Code code : codes) {
    auto messages = nlohmann::ordered_json::array();
    for (const auto& message : messages_for(code))
      messages.push_back({{"source", message.source}, {"text", message.text}});
    const CatalogueEntry& entry = describe(code);
    list.push_back({{"code", entry.name},
                    {"summary", entry.summary},
                    {"meaning", entry.meaning},
                    {"fix", entry.fix},
                    {"other_messages", messages}});
  }
  return json_text(list);
}

std::string manual() {
  std::string text =
      "# Codes\n\n"
      "Every [report](reports.md) has one of these codes. `candor explain --markdown` "
      "writes this\n"
      "page from the catalogue in `diag/`.\n\n"
      "| Code | Summary |\n|---|---|\n";
  for (const CatalogueEntry& entry : catalogue())
    text += fmt::format("| [`{0}`](#{0}) | {1} |\n", entry.name, entry.summary);
  for (const CatalogueEntry& entry : catalogue()) {
    text += fmt::format("\n## {}\n\n{}\n{}", entry.name, wrap(entry.meaning, manual_width),
                        wrap(fmt::format("**Fix:** {}.", entry.fix), manual_width));
    const auto messages = messages_for(entry.code);
    if (!messages.empty()) text += "\n| Elsewhere | The same fault can print |\n|---|---|\n";
    for (const auto& message : messages)
      text += fmt::format("| {} | `{}` |\n", message.source, message.text);
  }
  return text;
}

std::string report_with_events(const Report& report) {
  if (report.events.empty()) return render_whole(report) + "\nNo events were recorded.\n";
  std::vector<Words> rows;
  for (const flight::Event& event : report.events)
    rows.push_back({"", fmt::format("{:.6f}", event.seconds_ago), printable(event.text)});
  return fmt::format("{}\nWhat rank {} did, in seconds before the report:\n{}",
                     render_whole(report), report.first_rank, align_columns(rows, "<><"));
}

}  // namespace candor::cli::explain
