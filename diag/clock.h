#pragma once

#include <chrono>

namespace candor {

using Clock = std::chrono::steady_clock;

}  // namespace candor
