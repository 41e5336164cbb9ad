#include "diag/text.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <boost/algorithm/string/split.hpp>
#include <boost/locale/utf.hpp>
#include <cerrno>
#include <charconv>
#include <numeric>
#include <utility>

namespace candor {
namespace {

namespace utf = boost::locale::utf;

bool is_harmless(utf::code_point letter) {
  const auto within = [letter](uint32_t low, uint32_t high) {
    return letter >= low && letter <= high;
  };
  const bool breaks_or_reorders = within(0x2028, 0x202e) || within(0x2066, 0x2069);
  return utf::is_valid_codepoint(letter) && letter >= ' ' && !within(0x7f, 0x9f) &&
         !breaks_or_reorders;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string result;
  for (const char* next = text.begin(); next != text.end();) {
    const char* const first = next;
    if (is_harmless(utf::utf_traits<char>::decode(next, text.end()))) {
      result.append(first, next);
    } else {
      result += fmt::format("\\x{:02x}", static_cast<unsigned char>(*first));
      next = first + 1;
    }
  }
  return result;
}

std::vector<std::string> split_lines(std::string_view text) {
  std::vector<std::string> lines;
  boost::algorithm::split(lines, text, [](char letter) { return letter == '\n'; });
  std::erase(lines, "");
  return lines;
}

std::optional<int> parse_int(std::string_view text) {
  int value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

std::string plural(uint64_t count, std::string_view thing) {
  return fmt::format("{} {}{}", count, thing, count == 1 ? "" : "s");
}

size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t replace = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replace, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

bool write_all(int descriptor, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = ::write(descriptor, text.data(), text.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) text.remove_prefix(written);
  }
  return true;
}

}  // namespace candor
