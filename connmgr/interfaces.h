// IP addresses: which of this host's to publish, and which of a peer's to try first.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "diag/settings.h"

namespace candor::connmgr {

struct IpAddress {
  std::array<uint8_t, 16> bytes{};  // IPv4 is held as ::ffff:a.b.c.d

  static std::optional<IpAddress> parse(const std::string& text);
  static IpAddress loopback();
  std::string text() const;
  bool is_v4() const;
  bool is_link_local() const;
  bool operator==(const IpAddress&) const = default;
};

// The length of the common prefix, out of 128 bits.
int shared_bits(const IpAddress& one, const IpAddress& other);

struct Interface {
  std::string name;
  IpAddress address;
  int prefix_bits = 0;  // out of 128
  int megabits = 0;     // 0 if unknown
};

// Those that are up and could carry traffic to another host.
Result<std::vector<Interface>> list_interfaces();

// Best first: by the user's order, then IP over InfiniBand, then speed, then IPv4.
std::vector<IpAddress> addresses_to_publish(const std::vector<Interface>& interfaces,
                                            const Selection& selection);

// Of another host's addresses: neighbours first, and none that is also ours, as docker0's is.
std::vector<IpAddress> addresses_to_try(std::vector<IpAddress> theirs,
                                        const std::vector<Interface>& ours);

}  // namespace candor::connmgr
