#include "connmgr/control_message.h"

#include <boost/mp11/algorithm.hpp>
#include <nlohmann/json.hpp>

#include "diag/report_json.h"

namespace candor {

namespace connmgr {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PortAddress, fabric, index, gid)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PartitionKey, index, value)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Port, device, number, lid, mtu, needs_gids, read_depth,
                                   addresses, pkeys)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PathEnd, device, port, lid, pkey_index, address)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Path, local, remote, mtu, global, read_depth)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Endpoint, queue_pair, first_packet, proof_address, proof_key)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Introduction, rank, host, link, epoch, received)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Hello, from, ports)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Welcome, from, path, endpoint)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Ready, endpoint)

using nlohmann::json;

std::string encode(const ControlMessage& message) {
  json document{{"kind", message.index()}};
  std::visit(
      [&document]<typename Body>(const Body& body) {
        if constexpr (!std::is_empty_v<Body>) document["body"] = body;
      },
      message);
  return document.dump(-1, ' ', false, json::error_handler_t::replace);
}

Result<ControlMessage> decode_message(std::string_view text) try {
  const json document = json::parse(text);
  const auto kind = document.at("kind").get<size_t>();
  constexpr size_t kinds = std::variant_size_v<ControlMessage>;
  if (kind >= kinds)
    return fail(Code::protocol_error, "decoding a control message", "unknown kind");
  return boost::mp11::mp_with_index<kinds>(kind, [&document](auto index) -> ControlMessage {
    std::variant_alternative_t<index, ControlMessage> body;
    if constexpr (!std::is_empty_v<decltype(body)>) document.at("body").get_to(body);
    return body;
  });
} catch (const json::exception& error) {
  return fail(Code::protocol_error, "decoding a control message", error.what());
}

}  // namespace connmgr
}  // namespace candor
