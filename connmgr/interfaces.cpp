#include "connmgr/interfaces.h"
#include "diag/text.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>

#include <algorithm>
#include <bit>
#include <boost/algorithm/string/predicate.hpp>
#include <cstring>
#include <fstream>
#include <map>
#include <memory>

namespace candor::connmgr {
namespace {

constexpr size_t v4_offset = 12;
constexpr int v4_offset_bits = 8 * v4_offset;
constexpr int address_bits = 128;
constexpr IpAddress v4_prefix{{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff}};

IpAddress from_socket_address(const sockaddr& address, int family) {
  IpAddress result = v4_prefix;
  if (family == AF_INET) {
    std::memcpy(&result.bytes[v4_offset], &reinterpret_cast<const sockaddr_in&>(address).sin_addr,
                4);
  } else {
    std::memcpy(&result.bytes, &reinterpret_cast<const sockaddr_in6&>(address).sin6_addr, 16);
  }
  return result;
}

int prefix_bits_of(const IpAddress& mask, int family) {
  int bits =
      family == AF_INET ? v4_offset_bits - 16 : 0;  // the 16 ones of ::ffff are counted below
  for (const uint8_t byte : mask.bytes) bits += std::popcount(byte);
  return bits;
}

// Bridges and tunnels claim speeds that they do not have, so only a real device's counts.
int megabits_of(const std::string& label) {
  const std::filesystem::path folder = "/sys/class/net/" + label.substr(0, label.find(':'));
  int megabits = 0;
  std::error_code ignored;
  // A VLAN's or bond's link to the one below it is named lower_*.
  const bool real = exists(folder / "device", ignored) ||
                    std::any_of(std::filesystem::directory_iterator(folder, ignored), {},
                                [&](const std::filesystem::path& entry) {
                                  return entry.filename().string().starts_with("lower_") &&
                                         (exists(entry / "device", ignored) ||
                                          exists(entry / "bonding", ignored));
                                });
  if (real) std::ifstream(folder / "speed") >> megabits;
  return std::max(megabits, 0);
}

// `item` is an interface's name, an address, or a subnet such as 10.1.0.0/16.
bool matches(const std::string& item, const Interface& interface) {
  const size_t slash = item.find('/');
  const auto subnet = IpAddress::parse(item.substr(0, slash));
  if (!subnet) return boost::iequals(item, interface.name);
  int bits = address_bits;
  if (slash != std::string::npos) {
    bits = parse_int(item.substr(slash + 1)).value_or(-1);
    if (bits < 0 || bits > address_bits) return false;
    if (subnet->is_v4()) bits += v4_offset_bits;
  }
  return shared_bits(*subnet, interface.address) >= bits;
}

}  // namespace

std::optional<IpAddress> IpAddress::parse(const std::string& text) {
  IpAddress address = v4_prefix;
  if (inet_pton(AF_INET, text.c_str(), &address.bytes[v4_offset]) == 1) return address;
  if (inet_pton(AF_INET6, text.c_str(), address.bytes.data()) == 1) return address;
  return std::nullopt;
}

IpAddress IpAddress::loopback() { return *parse("127.0.0.1"); }

std::string IpAddress::text() const {
  std::array<char, INET6_ADDRSTRLEN> text{};
  return inet_ntop(is_v4() ? AF_INET : AF_INET6, &bytes[is_v4() ? v4_offset : 0], text.data(),
                   text.size());
}

bool IpAddress::is_v4() const { return shared_bits(*this, v4_prefix) >= v4_offset_bits; }

bool IpAddress::is_link_local() const {
  if (is_v4()) return bytes[v4_offset] == 169 && bytes[v4_offset + 1] == 254;
  return bytes[0] == 0xfe && (bytes[1] & 0xc0) == 0x80;
}

int shared_bits(const IpAddress& one, const IpAddress& other) {
  const auto [ours, theirs] = std::ranges::mismatch(one.bytes, other.bytes);
  if (ours == one.bytes.end()) return address_bits;
  return 8 * static_cast<int>(ours - one.bytes.begin()) +
         std::countl_zero(static_cast<uint8_t>(*ours ^ *theirs));
}

Result<std::vector<Interface>> list_interfaces() {
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) return call_failed(Code::out_of_resources, errno, "getifaddrs()");
  const std::unique_ptr<ifaddrs, decltype(&freeifaddrs)> owner(first, freeifaddrs);
  std::vector<Interface> interfaces;
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
    if (entry->ifa_addr == nullptr || entry->ifa_netmask == nullptr) continue;
    if ((entry->ifa_flags & (IFF_RUNNING | IFF_LOOPBACK)) != IFF_RUNNING) continue;
    const int family = entry->ifa_addr->sa_family;
    if (family != AF_INET && family != AF_INET6) continue;
    const IpAddress address = from_socket_address(*entry->ifa_addr, family);
    // A link-local IPv6 address means nothing without the caller's own interface.
    if (family == AF_INET6 && address.is_link_local()) continue;
    interfaces.push_back({entry->ifa_name, address,
                          prefix_bits_of(from_socket_address(*entry->ifa_netmask, family), family),
                          megabits_of(entry->ifa_name)});
  }
  return interfaces;
}

std::vector<IpAddress> addresses_to_publish(const std::vector<Interface>& interfaces,
                                            const Selection& selection) {
  std::multimap<std::tuple<size_t, bool, int, bool>, IpAddress> ranked;
  for (const Interface& interface : interfaces) {
    if (const auto rank =
            selection.rank([&](const auto& item) { return matches(item, interface); })) {
      ranked.emplace(std::tuple(*rank, !interface.name.starts_with("ib"), -interface.megabits,
                                !interface.address.is_v4()),
                     interface.address);
    }
  }
  std::vector<IpAddress> addresses;
  addresses.reserve(ranked.size());
  for (const auto& [rank, address] : ranked) addresses.push_back(address);
  return addresses;
}

std::vector<IpAddress> addresses_to_try(std::vector<IpAddress> theirs,
                                        const std::vector<Interface>& ours) {
  std::erase_if(theirs, [&](const IpAddress& address) {
    return std::ranges::find(ours, address, &Interface::address) != ours.end();
  });
  std::stable_partition(theirs.begin(), theirs.end(), [&](const IpAddress& address) {
    return std::ranges::any_of(ours, [&](const Interface& interface) {
      return shared_bits(address, interface.address) >= interface.prefix_bits;
    });
  });
  return theirs;
}

}  // namespace candor::connmgr
