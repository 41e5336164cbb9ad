#include "connmgr/control_message.h"

#include <boost/mp11/algorithm.hpp>
#include <nlohmann/json.hpp>

#include "diag/json_text.h"
#include "diag/report_json.h"

namespace candor {

namespace connmgr {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PortAddress, fabric, index, gid, prefix_bits)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PartitionKey, index, value)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Port, device, number, lid, mtu, needs_gids, read_depth,
                                   addresses, pkeys, manager_lid, longest_message, tier)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PathEnd, device, port, lid, pkey_index, address)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Path, local, remote, mtu, global, read_depth, longest_message)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Verdict, path, mtu)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Endpoint, queue_pair, first_packet, proof_address, proof_key,
                                   name)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Identity, job, rank)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KeyCall, from, record)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Opening, card)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RefusedAccess, address, length, key, is_write)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BreakAccount, text, first_hand, refused)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RemoteState, epoch, linked)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Introduction, identity, host, link, standing, last_break)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Position, received, kept_from)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Hello, from, parting, insistent)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Welcome, from, ports, has_adapter, verdicts, key_account)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Busy, epoch)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Propose, path, endpoint)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Accept, endpoint)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Refused, text, transient, largest_packet)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Commit, carrier, position, card, verdicts, key_account)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Committed, position)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Inquiry, depth, wants_cards, look_up)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Process, pid, state)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Pending, role, peer, size, one_sided, context, source, tag,
                                   envelope_name, shared_memory, holds_sender)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ConnectionState, peer, carrier, shaking_hands, epoch, sent,
                                   received, unsent, credit)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RankState, rank, ranks, host, process, activity, call, doubt,
                                   blocked_seconds, seconds, ask_again_in, waits_for, waits_for_any,
                                   may_wait_for, shares_memory, has_traffic, pending,
                                   pending_in_all, connections, registered_bytes, counters, cards,
                                   looked_up)

using nlohmann::json;

std::string encode(const ControlMessage& message) {
  json document{{"kind", message.index()}};
  std::visit(
      [&document]<typename Body>(const Body& body) {
        if constexpr (!std::is_empty_v<Body>) document["body"] = body;
      },
      message);
  return json_text(document, -1);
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
