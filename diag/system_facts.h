// What the kernel and the environment say, as text. It is empty where they say nothing.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace candor {

// What follows `label` on the first line of a file in /proc or /sys that starts with it.
std::string kernel_value(const std::filesystem::path& file, std::string_view label = "");

std::string environment_variable(const char* name);

}  // namespace candor
