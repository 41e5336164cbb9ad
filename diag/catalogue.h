// Every kind of failure that Candor reports. The names are stable: users search for and mute them.
#pragma once

#include <optional>
#include <span>
#include <string_view>

namespace candor {

enum class Code {
  bad_setting,
  buffer_freed_in_flight,
  buffering_raised,
  config_mismatch,
  launcher_mismatch,
  link_lost,
  memlock_low,
  mtt_small,
  mtu_mismatch,
  no_rdma,
  no_subnet_manager,
  out_of_resources,
  outside_window,
  path_failed,
  peer_died,
  peer_silent,
  peer_unreachable,
  pkey_mismatch,
  port_down,
  protocol_error,
  registration_failed,
  remote_access,
  stall,
};

struct CatalogueEntry {
  Code code;
  std::string_view name;
  std::string_view summary;
  std::string_view fix;
  std::string_view meaning;  // for `candor explain`
};

std::span<const CatalogueEntry> catalogue();
const CatalogueEntry& describe(Code code);
std::optional<Code> code_named(std::string_view name);

}  // namespace candor
