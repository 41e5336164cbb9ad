// An always-on ring of this process's recent connection, registration and transfer events.
// The core lock guards it.
#pragma once

#include <fmt/core.h>

#include <array>
#include <concepts>
#include <cstdint>
#include <string>
#include <vector>

namespace candor::flight {

using Values = std::array<uint64_t, 4>;

void append(fmt::string_view format, const Values& values);

// Costs a few stores, since the text is made only if the ring is read. `format` is a literal.
template <std::integral... Numbers>
void note(fmt::format_string<Numbers...> format, Numbers... numbers) {
  append(format, {static_cast<uint64_t>(numbers)...});
}

struct Event {
  double seconds_ago = 0;
  std::string text;
};

// Oldest first.
std::vector<Event> recent();

}  // namespace candor::flight
