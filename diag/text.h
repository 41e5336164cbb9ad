// Small tools for the text that users read.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace candor {

// One line that is safe on a terminal: control characters and broken UTF-8 become "\x1b".
std::string printable(std::string_view text);

// Without the empty ones.
std::vector<std::string> split_lines(std::string_view text);

// Nothing unless all of the text is the number.
std::optional<int> parse_int(std::string_view text);

// "1 rank", "2 ranks"
std::string plural(uint64_t count, std::string_view thing);

size_t edit_distance(std::string_view from, std::string_view to);

// Leaves errno set if it fails.
bool write_all(int descriptor, std::string_view text);

}  // namespace candor
