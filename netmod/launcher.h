// Notices a launcher that started several tasks without joining them into one job.
#pragma once

#include <optional>
#include <string>

#include "diag/log.h"

namespace candor {

struct LauncherMismatch {
  Failure failure;
  int task = 0;
  bool speaks = false;  // the tasks cannot reach each other, so one is chosen by its number
};

// `ranks` is the size of the job as MPI sees it.
std::optional<LauncherMismatch> find_launcher_mismatch(const char* const* environment, int ranks,
                                                       const Settings& settings);

// Prints the report, or gives the task that does the time to. Returns the text for MPI's error.
std::string announce(const LauncherMismatch& mismatch, Report report, const Log& log);

}  // namespace candor
