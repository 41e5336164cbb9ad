#pragma once

#include <nlohmann/json.hpp>

namespace candor {

// Broken UTF-8, as a file's name may have, is replaced instead of being an error.
template <class Json>
std::string json_text(const Json& json, int indent = 2) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace candor
