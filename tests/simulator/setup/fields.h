// Reads the members of a JSON object, and refuses those that nobody asked for.
#pragma once

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string>

#include "tests/simulator/fabric/scenario.h"

namespace simulator {

using Json = nlohmann::json;

class Fields {
 public:
  Fields(Json object, std::string what) : unread_(std::move(object)), what_(std::move(what)) {
    if (!unread_.is_object()) refuse("expected an object");
  }

  bool has(const std::string& key) const { return unread_.contains(key); }

  template <typename T>
  T take(const std::string& key, T otherwise) {
    if (!has(key)) return otherwise;
    const Json found = unread_[key];
    unread_.erase(key);
    try {
      T value = found.get<T>();
      // The way back exposes a number that did not fit.
      if (Json(value) == found && !(found.is_number() && found < 0)) return value;
    } catch (const Json::type_error&) {  // refused below, by name
    }
    refuse(key + " cannot be " + found.dump());
  }

  template <typename T>
  void update(const std::string& key, T& value) {
    value = take(key, value);
  }

  std::string text(const std::string& key, const std::string& otherwise = "") {
    return take(key, otherwise);
  }

  template <typename T>
  T choose(const std::string& key, const std::string& otherwise,
           const std::map<std::string, T>& choices) {
    const std::string word = text(key, otherwise);
    if (choices.contains(word)) return choices.at(word);
    std::string allowed;
    for (const auto& choice : choices) allowed += " " + choice.first;
    refuse(key + " is '" + word + "', but must be one of" + allowed);
  }

  std::vector<Json> list(const std::string& key, const std::vector<Json>& otherwise = {}) {
    return take(key, otherwise);
  }

  Window window() { return {take("from_ms", int64_t{0}), take("until_ms", INT64_MAX)}; }

  // Names become file names and shell words.
  Name name(const std::string& word) const {
    Name result{};
    const auto is_plain = [](unsigned char c) { return std::isalnum(c) || c == '_' || c == '-'; };
    if (word.empty() || word[0] == '-' || word.size() >= result.size() ||
        !std::ranges::all_of(word, is_plain)) {
      refuse("'" + word + "' is not a valid name");
    }
    std::ranges::copy(word, result.begin());
    return result;
  }

  template <typename Items>
  auto& append(Items& items, const std::string& plural) const {
    if (items.size() == items.capacity()) {
      refuse("more than " + std::to_string(items.capacity()) + " " + plural);
    }
    return items.emplace_back();
  }

  void finish() const {
    if (!unread_.empty()) refuse("unknown key '" + unread_.begin().key() + "'");
  }

  [[noreturn]] void refuse(const std::string& why) const {
    throw std::runtime_error("in " + what_ + ": " + why);
  }

 private:
  Json unread_;
  std::string what_;
};

}  // namespace simulator
