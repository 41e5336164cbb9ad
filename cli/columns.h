#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/words.h"

namespace candor::cli {

// Lines up rows of cells. `alignment` has a '<' or '>' for each column.
std::string align_columns(const std::vector<Words>& rows, std::string_view alignment);

// Breaks a paragraph at its spaces.
std::string wrap(std::string_view paragraph, size_t width);

}  // namespace candor::cli
