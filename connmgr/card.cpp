#include "connmgr/card.h"

#include <fmt/format.h>
#include <sys/random.h>
#include <sys/stat.h>

#include <algorithm>
#include <fstream>
#include <sstream>

namespace candor::connmgr {
namespace {

// Cloned virtual machines can share a boot id, and containers a host name.
uint64_t network_id() {
  std::string boot;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;

  struct stat network_namespace {};
  stat("/proc/self/ns/net", &network_namespace);
  return std::hash<std::string>()(
      fmt::format("{} {} {}", boot, host_name(), network_namespace.st_ino));
}

}  // namespace

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

Result<Card> make_card() {
  Card card{.network_id = network_id()};
  if (getentropy(&card.token, sizeof card.token) != 0) {
    return call_failed(Code::out_of_resources, errno, "getentropy(16 bytes)");
  }
  return card;
}

std::string encode(const Card& card) {
  std::string text = fmt::format("{:x},{:x},{:x},{:x},{:x}", wire_version, card.token.call,
                                 card.token.answer, card.network_id, card.port);
  for (const IpAddress& address : card.addresses) {
    const std::string entry = ',' + address.text();
    if (text.size() + entry.size() <= longest_card) text += entry;
  }
  return text;
}

Result<Card> decode_card(const std::string& text) {
  // The text holds the token, so no failure quotes it.
  const auto unreadable = [](std::string cause) {
    return fail(Code::config_mismatch, "reading a rank's card from PMI", std::move(cause));
  };
  std::string spaced = text;
  std::ranges::replace(spaced, ',', ' ');
  std::istringstream fields(spaced);
  unsigned version = 0;
  if (fields >> std::hex >> version && version != wire_version) {
    return unreadable(
        fmt::format("its wire version is {}, and this rank's is {}", version, wire_version));
  }
  Card card;
  if (!(fields >> card.token.call >> card.token.answer >> card.network_id >> card.port)) {
    return unreadable("the card is missing or cut short");
  }
  for (std::string field; fields >> field;) {
    const auto address = IpAddress::parse(field);
    if (!address) return unreadable("the card holds something that is not an address");
    card.addresses.push_back(*address);
  }
  return card;
}

}  // namespace candor::connmgr
