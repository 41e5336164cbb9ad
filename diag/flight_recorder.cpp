#include "diag/flight_recorder.h"
#include "diag/clock.h"

#include <fmt/format.h>

#include <chrono>

namespace candor::flight {
namespace {

struct Entry {
  Clock::time_point time;
  fmt::string_view format;
  Values values{};
};

std::array<Entry, 256> ring;
uint64_t appended = 0;

}  // namespace

void append(fmt::string_view format, const Values& values) {
  ring[appended++ % ring.size()] = {Clock::now(), format, values};
}

std::vector<Event> recent() {
  std::vector<Event> events;
  const auto now = Clock::now();
  for (uint64_t i = appended - std::min<uint64_t>(appended, ring.size()); i < appended; ++i) {
    const auto& [time, format, values] = ring[i % ring.size()];
    events.push_back(
        {std::chrono::duration<double>(now - time).count(),
         fmt::vformat(format, fmt::make_format_args(values[0], values[1], values[2], values[3]))});
  }
  return events;
}

}  // namespace candor::flight
