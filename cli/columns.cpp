#include "cli/columns.h"

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>

namespace candor::cli {
namespace {

size_t code_points(std::string_view utf8) {
  return std::ranges::count_if(utf8, [](unsigned char byte) { return (byte & 0xc0) != 0x80; });
}

}  // namespace

std::string align_columns(const std::vector<Words>& rows, std::string_view alignment) {
  std::vector<size_t> widths(alignment.size());
  for (const auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], code_points(row[i]));
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - code_points(row[i]), ' ');
      line += (alignment[i] == '<' ? row[i] + padding : padding + row[i]) + "  ";
    }
    text += boost::trim_right_copy(line) + '\n';
  }
  return text;
}

std::string wrap(std::string_view paragraph, size_t width) {
  std::string text;
  while (paragraph.size() > width) {
    const size_t space = paragraph.rfind(' ', width);
    if (space == std::string_view::npos) break;
    text.append(paragraph.substr(0, space)) += '\n';
    paragraph.remove_prefix(space + 1);
  }
  return text.append(paragraph) + '\n';
}

}  // namespace candor::cli
