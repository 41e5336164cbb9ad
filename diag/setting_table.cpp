#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>

#include <array>
#include <charconv>

#include "diag/settings.h"

namespace candor {
namespace {

using boost::algorithm::to_lower_copy;

std::vector<std::string> split(const std::string& text, const char* separators) {
  std::vector<std::string> parts;
  boost::algorithm::split(parts, text, boost::algorithm::is_any_of(separators));
  std::erase(parts, "");
  return parts;
}

// Enumerators are numbered in the order of their `names`.
template <typename Enum, typename Names = std::initializer_list<std::string_view>>
bool parse_choice(const std::string& text, const Names& names, Enum& into) {
  const auto* found = std::ranges::find(names, to_lower_copy(text));
  if (found == names.end()) return false;
  into = static_cast<Enum>(found - names.begin());
  return true;
}

template <typename Number>
bool parse_number(const std::string& text, uint64_t low, uint64_t high, Number& into) {
  const bool hex = to_lower_copy(text).starts_with("0x");
  const char* end = text.data() + text.size();
  uint64_t value = 0;
  const auto result = std::from_chars(text.data() + (hex ? 2 : 0), end, value, hex ? 16 : 10);
  if (result.ec != std::errc() || result.ptr != end || value < low || value > high) return false;
  into = value;
  return true;
}

bool parse_size(const std::string& text, uint64_t low, uint64_t high, uint64_t& into) {
  const size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const std::string unit = to_lower_copy(boost::algorithm::trim_copy(text.substr(digits)));
  int shift = 0;
  if (!unit.empty() && unit != "b") {
    const size_t power = std::string_view("kmgt").find(unit[0]);
    const std::string rest = unit.substr(1);
    if (power == std::string_view::npos || !(rest.empty() || rest == "b" || rest == "ib")) {
      return false;
    }
    shift = 10 * (static_cast<int>(power) + 1);
  }
  uint64_t count = 0;
  if (!parse_number(text.substr(0, digits), 0, high >> shift, count)) return false;
  if (count << shift < low) return false;
  into = count << shift;
  return true;
}

bool parse_selection(const std::string& text, Selection& into) {
  Selection selection{.excludes = text.starts_with('^')};
  for (const std::string& item : split(text, ", \t")) {
    if (item.starts_with('^') && !selection.excludes) return false;
    if (item != "^") selection.items.push_back(item.substr(item.starts_with('^') ? 1 : 0));
  }
  if (selection.items.empty()) return false;
  into = selection;
  return true;
}

bool parse_port_range(const std::string& text, Settings& into) {
  const auto ends = split(text, ":- \t");
  PortRange range;
  if (ends.size() != 2 || !parse_number(ends[0], 1, 65535, range.low) ||
      !parse_number(ends[1], range.low, 65535, range.high)) {
    return false;
  }
  into.port_range = range;
  return true;
}

bool parse_mute(const std::string& text, Settings& into) {
  const auto names = split(to_lower_copy(text), ", \t");
  if (!std::ranges::all_of(names, [](const auto& name) { return code_named(name).has_value(); })) {
    return false;
  }
  into.mute = {names.begin(), names.end()};
  return true;
}

using Text = const std::string&;

constexpr auto specs = std::to_array<SettingSpec>({
    {"CANDOR_LINK", "auto, verbs, tcp or ofi", "auto",
     "The link between hosts. Anything but auto is strict: that link or an error.",
     [](Text text, Settings& s) { return parse_choice(text, link_names, s.link); }},
    {"CANDOR_DEVICE", "name[:port],... with a leading ^ to exclude", "every active port",
     "The RDMA ports to use, best first.",
     [](Text text, Settings& s) { return parse_selection(text, s.devices); }},
    {"CANDOR_IFACE", "name-or-subnet,... with a leading ^ to exclude", "every interface",
     "The IP interfaces for connecting and for the tcp link, best first.",
     [](Text text, Settings& s) { return parse_selection(text, s.interfaces); }},
    {"CANDOR_PORT_RANGE", "low:high, from 1 to 65535", "any free port",
     "The TCP ports to listen on. Each rank on a host needs one.", parse_port_range},
    {"CANDOR_TRAFFIC_CLASS", "0 to 255", "0", "The traffic class of RoCE and routed IB packets.",
     [](Text text, Settings& s) { return parse_number(text, 0, 255, s.traffic_class); }},
    {"CANDOR_SERVICE_LEVEL", "0 to 15", "0", "The service level of RDMA packets.",
     [](Text text, Settings& s) { return parse_number(text, 0, 15, s.service_level); }},
    {"CANDOR_PKEY", "0x0001 to 0xffff", "the first one shared", "The InfiniBand partition key.",
     [](Text text, Settings& s) { return parse_number(text, 1, 0xffff, s.pkey); }},
    {"CANDOR_GID_INDEX", "0 to 255", "chosen for each peer", "The only GID table entry to use.",
     [](Text text, Settings& s) { return parse_number(text, 0, 255, s.gid_index); }},
    {"CANDOR_QP_TIMEOUT", "1 to 31", "18",
     "The adapter resends after 4.096 microseconds times 2 to this power, six times.",
     [](Text text, Settings& s) { return parse_number(text, 1, 31, s.qp_timeout); }},
    {"CANDOR_MAX_CONNECTIONS", "1 to 1000000", "from the adapter's and the process's limits",
     "How many connections a rank keeps. Past that, idle ones are closed until they are needed.",
     [](Text text, Settings& s) { return parse_number(text, 1, 1'000'000, s.max_connections); }},
    {"CANDOR_UNMATCHED_LIMIT", "1M to 1T", "64M",
     "The memory in which a rank keeps messages that it has not yet received.",
     [](Text text, Settings& s) {
       return parse_size(text, uint64_t{1} << 20, uint64_t{1} << 40, s.unmatched_limit);
     }},
    {"CANDOR_REGISTRATION_CACHE", "on or off", "on",
     "Whether buffers stay registered with the adapter between transfers.",
     [](Text text, Settings& s) {
       return parse_choice(text, {"off", "on"}, s.registration_cache);
     }},
    {"CANDOR_CHECK", "ends or buffers", "ends",
     "How much of a large send is compared at its start and finish: 64 bytes at each end, or all.",
     [](Text text, Settings& s) {
       return parse_choice(text, {"ends", "buffers"}, s.check);
     }},
    {"CANDOR_LOG", "quiet, warn, info or trace", "warn",
     "What to print. Errors always appear; info adds choices and totals, and trace each connection "
     "and registration.",
     [](Text text, Settings& s) {
       return parse_choice(text, {"quiet", "warn", "info", "trace"}, s.log);
     }},
    {"CANDOR_MUTE", "code,... as listed by 'candor explain'", "none", "Warnings not to print.",
     parse_mute},
    {"CANDOR_REPORT_DIR", "a folder", "none",
     "Where each report is also saved as JSON, with the events that led to it.",
     [](Text text, Settings& s) { return !(s.report_dir = text).empty(); }},
    {"CANDOR_STALL_SECONDS", "0 (never) to 1000000", "60",
     "How long a cycle of waiting ranks may move nothing before it is reported.",
     [](Text text, Settings& s) { return parse_number(text, 0, 1'000'000, s.stall_seconds); }},
    {"CANDOR_STALL_ACTION", "warn or abort", "warn", "Whether a stall ends the job.",
     [](Text text, Settings& s) {
       return parse_choice(text, {"warn", "abort"}, s.stall_action);
     }},
    {"CANDOR_SINGLETONS", "refuse or allow", "refuse",
     "Whether tasks that the launcher did not join may each run as a job of one rank.",
     [](Text text, Settings& s) {
       return parse_choice(text, {"refuse", "allow"}, s.singletons);
     }},
});

}  // namespace

std::span<const SettingSpec> setting_specs() { return specs; }

}  // namespace candor
