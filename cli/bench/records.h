#pragma once

#include <cstdint>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "cli/words.h"

namespace candor::cli::bench {

struct LibraryRecord {
  std::string version;
};

struct StartRecord {
  Words ranks;  // Where each one runs.
};

// One case, measured once.
struct Sample {
  std::string case_name;
  double microseconds = 0;  // For one operation.
  std::string transport;
  int64_t operations = 0;
  int64_t wrong_words = 0;
  int64_t tcp_bytes = 0;
  int64_t rdma_bytes = 0;
};

// Records and saved runs hold a sample in the same way, without its case's name.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Sample, microseconds, operations, transport, wrong_words,
                                   tcp_bytes, rdma_bytes)

// What one job cost besides its messages, by names such as "init_ms".
using Footprint = std::map<std::string, double>;

using Record = std::variant<LibraryRecord, StartRecord, Sample, Footprint>;

// Reads a line that bench/records.c printed, after any label that a launcher put before it.
// Nothing if the line is somebody else's, or damaged.
std::optional<Record> parse_record(std::string_view line);

template <class Kind>
std::optional<Kind> parse(std::string_view line) {
  const auto record = parse_record(line);
  if (record && std::holds_alternative<Kind>(*record)) return std::get<Kind>(*record);
  return std::nullopt;
}

}  // namespace candor::cli::bench
