#include "netmod/switchboard.h"

#include <fmt/format.h>

#include "connmgr/socket.h"
#include "diag/flight_recorder.h"
#include "netmod/link/ofi_link.h"
#include "netmod/link/verbs_link.h"

namespace candor {
namespace {

int at_most_int(size_t value) { return static_cast<int>(std::min<size_t>(value, INT32_MAX)); }

Result<std::unique_ptr<link::RdmaLink>> open_rdma_link(Rank& rank, Warnings& warnings) {
  const Settings& settings = rank.settings.values;
  const std::vector<int>& mates = rank.relatives.host_mates;
  const link::RdmaLink::Context context{settings, at_most_int(mates.size()), *rank.loop, warnings,
                                        rank.log};
  if (settings.link == LinkChoice::tcp) return nullptr;
  if (settings.link == LinkChoice::ofi) {
    link::ofi::expect_peers(rank.self.ranks);
    return link::OfiLink::create(context);
  }
  auto hardware =
      connmgr::Hardware::open(settings, std::ranges::find(mates, rank.self.rank) - mates.begin());
  CANDOR_TRY(hardware);
  return std::make_unique<link::VerbsLink>(std::move(*hardware), context);
}

}  // namespace

Switchboard::Switchboard(Rank& rank, engine::Engine& engine, engine::EngineOwner& owner)
    : rank_(rank), engine_(engine), owner_(owner) {
  const Settings& settings = rank.settings.values;
  engine.add_link(tcp_);
  if (auto opened = open_rdma_link(rank, owner); !opened) {
    no_ports_ = Failed(opened.error());
  } else if (*opened) {
    engine.add_link(*(rdma_ = std::move(*opened)));
  }
  // Two ranks that call each other at once briefly hold two sockets.
  const size_t sockets = connmgr::make_room_for_sockets(2 * static_cast<size_t>(rank.self.ranks));
  connector_.emplace(connmgr::ConnectContext{*rank.loop, rank.self, settings, rank.log, *this},
                     connmgr::Caps{.all = at_most_int(settings.max_connections.value_or(INT32_MAX)),
                                   .rdma = rdma_ ? rdma_->most_connections() : INT32_MAX,
                                   .tcp = at_most_int(sockets)});
}

// The adapter lets go of users' buffers before the engine's leases on them end.
void Switchboard::disconnect() {
  if (rdma_) rdma_->disconnect();
  connector_.reset();
}

Result<connmgr::Pair*> Switchboard::pair_with_card(int peer) {
  connmgr::Pair& pair = connector_->pair(peer);
  if (pair.card() != nullptr) return &pair;
  return rank_.fetch_card(peer).map([&pair](connmgr::Card card) {
    pair.learn_card(std::move(card));
    return &pair;
  });
}

std::optional<int> Switchboard::number_of(const connmgr::Identity& identity) {
  if (identity.job == rank_.self.job) {
    return identity.rank >= 0 && identity.rank < rank_.self.ranks ? std::optional(identity.rank)
                                                                  : std::nullopt;
  }
  const auto [entry, is_new] = numbers_.try_emplace(identity);
  if (!is_new) return entry->second;
  foreigners_.push_back(identity);
  entry->second = engine_.add_foreigner();
  rank_.log.info("rank {} of another job is rank {} here", identity.rank, entry->second);
  return entry->second;
}

connmgr::Identity Switchboard::identity_of(int peer) const {
  return peer < rank_.self.ranks ? connmgr::Identity{rank_.self.job, peer}
                                 : foreigners_.at(peer - rank_.self.ranks);
}

bool Switchboard::part_from_other_jobs() {
  bool parted = true;
  for (const auto& [identity, peer] : numbers_) {
    connmgr::Pair& pair = connector_->pair(peer);
    if (pair.state().linked && !plugs_.at(peer).link->can_resume()) continue;
    if (pair.state().linked && pair.state().phase == connmgr::Phase::quiet) pair.part();
    parted &=
        pair.state().phase == connmgr::Phase::quiet || pair.state().phase == connmgr::Phase::failed;
  }
  return parted;
}

void Switchboard::call(int peer) {
  const auto pair = pair_with_card(peer);
  pair ? (*pair)->need() : connect_failed(peer, pair.error());
}

// The link is in the middle of something, so the rest waits for the service thread.
void Switchboard::replace_connection(int peer) {
  const engine::Peer& other = engine_.peer(peer);
  if (other.departed && engine_.is_leaving()) return;
  plugs_[peer].replacement =
      rank_.loop->after({}, [this, peer] { connector_->pair(peer).unlink(); });
}

void Switchboard::give_up(int peer, const Failure& failure) {
  connector_->pair(peer).give_up(failure);
  dispose(peer);
}

void Switchboard::challenge(int peer) {
  if (const engine::Peer* other = engine_.known_peer(peer); other && other->connection) {
    other->connection->challenge();
  }
}

void Switchboard::check_links() {
  if (rdma_) rdma_->check();
}

std::string Switchboard::operation_with(int peer) {
  std::optional<engine::Operation> found;
  engine_.for_each([&](const engine::Operation& operation) {
    if (operation.peer != peer || operation.role == CANDOR_UNMATCHED) return;
    if (!found || operation.size > found->size) found = operation;
  });
  if (!found) found = engine_.peer(peer).called_for;
  return found ? rank_.describe(*found)
               : fmt::format("rank {}'s connection to rank {}, with no operation pending",
                             rank_.self.rank, peer);
}

std::string Switchboard::describe_choice() {
  std::string addresses = "loopback";
  if (!rank_.self.card.addresses.empty()) addresses = rank_.self.card.addresses.front().text();
  const auto found = ports();
  if (!found) return fmt::format("tcp from {}, because {}", addresses, found.error().cause);
  if (found->empty()) return fmt::format("tcp from {}, because CANDOR_LINK=tcp", addresses);
  const auto equals = std::ranges::count(*found, found->front().tier, &connmgr::Port::tier);
  std::string reason = "it is the best usable port by CANDOR_DEVICE, fabric, speed and distance";
  if (found->size() == 1) reason = "it is the only usable port";
  if (equals > 1) reason = fmt::format("ranks take turns among {} equal ports", equals);
  if (rank_.settings.values.link == LinkChoice::ofi) {
    return fmt::format("ofi with {}, because CANDOR_LINK=ofi; calls go through {}",
                       found->front().device, addresses);
  }
  return fmt::format("verbs on {}, because {}; calls go through {}", describe(found->front()),
                     reason, addresses);
}

Result<std::unique_ptr<connmgr::RdmaEnd>> Switchboard::open_rdma(int peer,
                                                                 const connmgr::Path& path) {
  if (!rdma_) return fail(Code::protocol_error, "opening a path", "this rank offered no port");
  return rdma_->open(engine_.peer(peer), path);
}

std::optional<connmgr::Trouble> Switchboard::stop(int peer) {
  Plug& plug = plugs_.at(peer);
  auto trouble = plug.link->stop(*plug.connection);
  engine_.detach(engine_.peer(peer));
  plug.replacement.reset();
  return trouble;
}

std::string Switchboard::account_for(int peer, const connmgr::RefusedAccess& refused) {
  const auto plug = plugs_.find(peer);
  if (plug == plugs_.end() || plug->second.connection->rdma() == nullptr) return "";
  return fmt::format(
      "at rank {}, {}", rank_.self.rank,
      plug->second.connection->rdma()->registrations().account_for(
          refused.key, refused.address, refused.length,
          refused.is_write ? regcache::Access::remote_write : regcache::Access::remote_read));
}

connmgr::Position Switchboard::position(int peer) {
  const engine::Peer& other = engine_.peer(peer);
  return {other.received, other.outbox.released()};
}

Result<bool> Switchboard::catch_up(int peer, const connmgr::Position& theirs) {
  engine::Peer& other = engine_.peer(peer);
  const auto plug = plugs_.find(peer);
  if (plug != plugs_.end() && !plug->second.link->can_resume()) {
    return fail(Code::link_lost, "resuming the stream",
                "libfabric failed a request, and its connections cannot be replaced");
  }
  const bool more_may_come = plug != plugs_.end() && plug->second.connection->take_rest();
  if (other.received < theirs.kept_from) {
    if (more_may_come) return false;
    return fail(Code::link_lost,
                fmt::format("resuming the stream, of which {} bytes are missing",
                            theirs.kept_from - other.received),
                "a TCP connection broke with bytes on their way, and no copy of those is kept");
  }
  dispose(peer);
  return engine::Engine::rewind(other, theirs.received).map([] { return true; });
}

void Switchboard::use_rdma(int peer, uint32_t epoch, std::unique_ptr<connmgr::RdmaEnd> end) {
  ++counters.rdma_connections;
  flight::note("connection {} to rank {} is queue pair {:#x}", epoch, peer,
               end->endpoint().queue_pair);
  plug_in(peer, epoch, *rdma_, rdma_->adopt(std::move(end)));
}

Result<> Switchboard::use_tcp(int peer, uint32_t epoch, Descriptor socket) {
  flight::note("connection {} to rank {} is socket {}", epoch, peer, socket.get());
  return tcp_.adopt(engine_.peer(peer), std::move(socket)).map([&](link::Connection* connection) {
    ++counters.tcp_connections;
    plug_in(peer, epoch, tcp_, *connection);
  });
}

void Switchboard::plug_in(int peer, uint32_t epoch, link::Link& link,
                          link::Connection& connection) {
  Plug& plug = plugs_[peer];
  plug.link = &link;
  plug.connection = &connection;
  engine_.attach(engine_.peer(peer), connection, epoch);
}

void Switchboard::dispose(int peer) {
  if (auto plug = plugs_.extract(peer)) plug.mapped().link->dispose(*plug.mapped().connection);
}

connmgr::ConnectionOwner::Use Switchboard::use_of(int peer) {
  const engine::Peer& other = engine_.peer(peer);
  const auto plug = plugs_.find(peer);
  const bool irreplaceable = plug != plugs_.end() && !plug->second.link->can_resume();
  return {other.received + other.outbox.released() + other.bytes_accessed,
          irreplaceable || other.is_linked() || engine::Engine::is_transferring(other) ||
              engine::Sender::has_offers(other)};
}

}  // namespace candor
