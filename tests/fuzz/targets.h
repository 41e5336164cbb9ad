// Each target takes any bytes, as a peer, a user or a file could give them, and must not crash.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace candor::fuzz {

struct Target {
  void (*run)(const std::string& input);
  std::vector<std::string> (*seeds)();
};

extern const Target cards, control, settings, reports, runs, records, frames;

inline const std::map<std::string, const Target*> targets{
    {"cards", &cards}, {"control", &control}, {"settings", &settings}, {"reports", &reports},
    {"runs", &runs},   {"records", &records}, {"frames", &frames}};

// A broken promise counts as a crash.
inline void expect(bool holds) {
  if (!holds) std::abort();
}

}  // namespace candor::fuzz
