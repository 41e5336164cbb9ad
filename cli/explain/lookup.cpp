#include "cli/explain/lookup.h"

#include <algorithm>
#include <cctype>

#include "diag/other_messages.h"
#include "diag/text.h"

namespace candor::cli::explain {
namespace {

constexpr size_t shortest_fragment = 12;
constexpr size_t longest_shown = 60;

// Lower-case words joined by hyphens, as codes are, so that no wrapping or punctuation matters.
std::string simplified(std::string_view text) {
  std::string words;
  for (const unsigned char letter : text) {
    if (std::isalnum(letter) != 0) {
      words += static_cast<char>(std::tolower(letter));
    } else if (!words.empty() && words.back() != '-') {
      words += '-';
    }
  }
  if (words.ends_with('-')) words.pop_back();
  return words;
}

bool contains(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

// Reports have the code in brackets, and MPI_Error_string has it in parentheses.
std::optional<Code> enclosed_code(std::string_view text) {
  for (size_t open = 0; (open = text.find_first_of("[(", open)) != text.npos;) {
    const size_t close = text.find_first_of("[]()", ++open);
    if (const auto code = code_named(simplified(text.substr(open, close - open)))) return code;
  }
  return std::nullopt;
}

std::vector<Code> codes_quoting(const std::string& words) {
  std::vector<Code> codes;
  const auto consider = [&](Code code, std::string_view text) {
    const std::string quoted = simplified(text);
    const bool matches =
        contains(words, quoted) || (words.size() >= shortest_fragment && contains(quoted, words));
    if (matches && std::ranges::count(codes, code) == 0) codes.push_back(code);
  };
  for (const OtherMessage& message : other_messages()) consider(message.code, message.text);
  for (const CatalogueEntry& entry : catalogue()) consider(entry.code, entry.summary);
  return codes;
}

// A name that the typo is part of, or is a few letters from.
std::optional<std::string_view> nearest_name(const std::string& typo) {
  const auto distance = [&typo](const CatalogueEntry& entry) {
    return typo.size() > 2 && contains(entry.name, typo) ? 0 : edit_distance(typo, entry.name);
  };
  const CatalogueEntry& nearest = *std::ranges::min_element(catalogue(), {}, distance);
  if (distance(nearest) > nearest.name.size() / 2) return std::nullopt;
  return nearest.name;
}

}  // namespace

Result<std::vector<Code>> look_up(std::string_view asked) {
  const std::string words = simplified(asked);
  if (const auto code = code_named(words)) return std::vector{*code};
  if (const auto code = enclosed_code(asked)) return std::vector{*code};
  if (auto codes = codes_quoting(words); !codes.empty()) return codes;

  const std::string_view bracketed = asked.substr(asked.find('[') + 1);
  const auto nearest = nearest_name(simplified(bracketed.substr(0, bracketed.find(']'))));
  return fail("'{}{}' is not a code, a file or a known message; {}",
              printable(asked.substr(0, longest_shown)), asked.size() > longest_shown ? "..." : "",
              nearest ? fmt::format("the nearest code is {}", *nearest)
                      : "'candor explain' lists the codes");
}

}  // namespace candor::cli::explain
