// One thing that the doctor looked at, and what it found.
#pragma once

#include "cli/words.h"
#include "diag/failure.h"

namespace candor::cli::doctor {

// A note needs no action. With a warning jobs run, but worse than they could; with an error they
// fail.
enum class Level { ok, note, warning, error };

struct Check {
  std::string name;
  Level level = Level::ok;
  std::string text;
  Words details;
  std::string code;  // in the catalogue, if a job would report this
  std::string fix;
  std::string trait;  // what like hosts have in common: no address, for instance
};

using Checks = std::vector<Check>;

struct Host {
  std::string name;
  int ranks = 1;
  Checks checks;
};

// A check whose text is the same on like hosts.
Check fact(std::string name, const std::string& text, Level level = Level::ok);
Check fault(std::string name, const Failure& failure, Level level);

Level worst(const Checks& checks);
std::string_view level_name(Level level);

// "a, b, c"
std::string listed(const Words& words);
// Replaces the lines after the first `most` with their count.
void shorten(Words& lines, size_t most);

}  // namespace candor::cli::doctor
