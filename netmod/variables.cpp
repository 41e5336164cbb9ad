// The counters and the settings, as the shim lists them for MPI_T.
#include <unistd.h>

#include <array>

#include "diag/counters.h"
#include "diag/settings.h"
#include "netmod/candor.h"
#include "netmod/site_file.h"

namespace candor {
namespace {

struct Counter {
  candor_variable variable;
  const uint64_t* count;
};

#define CANDOR_DESCRIBE(name, meaning) Counter{{"candor_" #name, meaning}, &counters.name},
constexpr std::array counter_table{CANDOR_COUNTERS(CANDOR_DESCRIBE)};
#undef CANDOR_DESCRIBE

std::string value_of(const SettingSpec& spec) {
  const auto given = load_settings(site_file(), environ).given_for(spec);
  return given ? given->text : std::string(spec.default_text);
}

}  // namespace
}  // namespace candor

const uint64_t* candor_counter(size_t index, candor_variable* variable) {
  if (index >= candor::counter_table.size()) return nullptr;
  *variable = candor::counter_table[index].variable;
  return candor::counter_table[index].count;
}

bool candor_setting(size_t index, candor_variable* variable, char* value, size_t capacity) try {
  if (index >= candor::setting_specs().size()) return false;
  const candor::SettingSpec& spec = candor::setting_specs()[index];
  // The table holds literals, so these end in a null.
  *variable = {spec.name.data(), spec.meaning.data()};
  value[candor::value_of(spec).copy(value, capacity - 1)] = '\0';
  return true;
} catch (const std::exception&) {
  return false;
}
