#include "cli/bench/records.h"

#include "bench/marker.h"

namespace candor::cli::bench {
namespace {

std::optional<Record> from_fields(nlohmann::json fields) {
  const std::string kind = fields.at("kind");
  if (kind == "library") return LibraryRecord{fields.at("version")};
  if (kind == "start") return StartRecord{fields.at("ranks").get<Words>()};
  if (kind == "footprint") {
    fields.erase("kind");
    return fields.get<Footprint>();
  }
  if (kind != "sample" || fields.at("microseconds") <= 0) return std::nullopt;
  auto sample = fields.get<Sample>();
  fields.at("case").get_to(sample.case_name);
  return sample;
}

}  // namespace

std::optional<Record> parse_record(std::string_view line) {
  constexpr std::string_view marker = BENCH_RECORD_MARKER;
  const size_t start = line.find(marker);
  if (start == std::string_view::npos) return std::nullopt;
  try {
    return from_fields(nlohmann::json::parse(line.substr(start + marker.size())));
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

}  // namespace candor::cli::bench
