#include "connmgr/card.h"

#include <fmt/format.h>
#include <sys/random.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>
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

// Each address follows as its length and the last bytes of its IPv6 form.
struct NameHead {
  uint16_t version;
  uint16_t port;
  int32_t rank;
  uint64_t job;
  Token token;
  uint64_t network_id;
};

std::string other_version(unsigned version) {
  return fmt::format("its wire version is {}, and this rank's is {}", version, wire_version);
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
    return unreadable(other_version(version));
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

std::string encode(const Name& name, size_t longest) {
  const auto& [identity, card] = name;
  const NameHead head{wire_version, card.port,  identity.rank,
                      identity.job, card.token, card.network_id};
  std::string bytes(reinterpret_cast<const char*>(&head), sizeof head);
  for (const IpAddress& address : card.addresses) {
    const uint8_t length = address.is_v4() ? 4 : address.bytes.size();
    if (bytes.size() + 1 + length > longest) continue;
    bytes.append(1, static_cast<char>(length))
        .append(address.bytes.end() - length, address.bytes.end());
  }
  return bytes;
}

Result<Name> decode_name(std::string_view bytes) {
  const auto unreadable = [](std::string cause) {
    return fail(Code::config_mismatch, "reading another job's address", std::move(cause));
  };
  NameHead head{};
  if (bytes.size() < sizeof head) return unreadable("the address is cut short, or is not Candor's");
  std::memcpy(&head, bytes.data(), sizeof head);
  if (head.version != wire_version) return unreadable(other_version(head.version));
  Name name{{head.job, head.rank}, {head.token, head.network_id, head.port}};
  for (bytes.remove_prefix(sizeof head); !bytes.empty();) {
    IpAddress& address = name.card.addresses.emplace_back(IpAddress::loopback());
    const size_t length = static_cast<uint8_t>(bytes.front());
    if ((length != 4 && length != address.bytes.size()) || bytes.size() <= length) {
      return unreadable("the address is damaged");
    }
    std::copy_n(&bytes[1], length, address.bytes.end() - length);
    bytes.remove_prefix(1 + length);
  }
  return name;
}

}  // namespace candor::connmgr
