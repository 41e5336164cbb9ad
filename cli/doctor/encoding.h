// The doctor's values as JSON: one line each between its own processes, and whole for --json.
#pragma once

#include <optional>

#include "cli/doctor/diagnosis.h"

namespace candor::cli::doctor {

// For Check, Host and Pair.
template <class T>
std::string encode(const T& value);
template <class T>
std::optional<T> decode(std::string_view line);

std::string as_json(const Diagnosis& diagnosis);

}  // namespace candor::cli::doctor
