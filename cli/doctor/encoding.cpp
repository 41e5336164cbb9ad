#include "cli/doctor/encoding.h"

#include "diag/job_identity.h"
#include "diag/json_text.h"

namespace candor::cli::doctor {

NLOHMANN_JSON_SERIALIZE_ENUM(Level, {{Level::error, "error"},
                                     {Level::warning, "warning"},
                                     {Level::note, "note"},
                                     {Level::ok, "ok"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Check, name, level, text, details, code, fix, trait)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Host, name, ranks, checks)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Pair, from, to, link, latency_us, megabytes_per_second, failure,
                                   outliers)

template <class T>
std::string encode(const T& value) {
  return json_text(nlohmann::json(value), -1);
}

template <class T>
std::optional<T> decode(std::string_view line) try {
  return nlohmann::json::parse(line).get<T>();
} catch (const nlohmann::json::exception&) {
  return std::nullopt;
}

template std::string encode(const Check&);
template std::string encode(const Host&);
template std::string encode(const Pair&);
template std::optional<Check> decode(std::string_view);
template std::optional<Host> decode(std::string_view);
template std::optional<Pair> decode(std::string_view);

std::string as_json(const Diagnosis& diagnosis) {
  return json_text(nlohmann::json{{"kind", "candor-doctor"},
                                  {"format", 1},
                                  {"version", CANDOR_VERSION},
                                  {"time", utc_now()},
                                  {"job", scheduler_job_id("")},
                                  {"verdict", verdict_name(diagnosis)},
                                  {"hosts", diagnosis.hosts},
                                  {"pairs", diagnosis.pairs},
                                  {"sampled", diagnosis.sampled},
                                  {"findings", diagnosis.findings}});
}

}  // namespace candor::cli::doctor
