// The phrases and tables that the text views share.
#pragma once

#include "cli/words.h"
#include "connmgr/status/rank_state.h"
#include "diag/text.h"

namespace candor::cli::status {

// A blank line, the title, and the rows indented and made printable. Nothing if there are no rows.
std::string section(const std::string& title, std::vector<Words> rows, std::string_view alignment);

std::string duration_text(double seconds);
std::string activity_text(const connmgr::RankState& state);  // "outside MPI"
std::string state_text(const connmgr::RankState& state);     // "outside MPI for 3 s, sleeping"

}  // namespace candor::cli::status
