#include "cli/status/wording.h"

#include "cli/columns.h"

namespace candor::cli::status {
namespace {

using connmgr::Activity;
using connmgr::Doubt;

std::string waiting_text(const connmgr::RankState& state) {
  const std::string call = state.call.empty() ? "MPI" : state.call;
  if (state.doubt == Doubt::only_polls) return "polling " + call;
  return (state.doubt == Doubt::other_threads ? "one thread in " : "waiting in ") + call;
}

}  // namespace

std::string section(const std::string& title, std::vector<Words> rows, std::string_view alignment) {
  if (rows.empty()) return "";
  for (Words& row : rows) {
    for (std::string& cell : row) cell = printable(cell);
    row.insert(row.begin(), "");
  }
  return fmt::format("\n{}:\n{}", title, align_columns(rows, fmt::format("<{}", alignment)));
}

std::string duration_text(double seconds) {
  if (seconds < 10) return fmt::format("{:.1f} s", seconds);
  if (seconds < 600) return fmt::format("{:.0f} s", seconds);
  if (seconds < 7200) return fmt::format("{:.0f} min", seconds / 60);
  return fmt::format("{:.1f} h", seconds / 3600);
}

std::string activity_text(const connmgr::RankState& state) {
  switch (state.activity) {
    case Activity::computing: return "outside MPI";
    case Activity::communicating: return "communicating";
    case Activity::waiting: return waiting_text(state);
    case Activity::finalizing: return "in MPI_Finalize";
  }
  return "in an unknown state";
}

std::string state_text(const connmgr::RankState& state) {
  if (state.activity == Activity::communicating) return activity_text(state);
  const std::string text =
      fmt::format("{} for {}", activity_text(state), duration_text(state.seconds));
  const bool tells_more = state.activity == Activity::computing && !state.process.state.empty();
  return tells_more ? fmt::format("{}, {}", text, state.process.state) : text;
}

}  // namespace candor::cli::status
