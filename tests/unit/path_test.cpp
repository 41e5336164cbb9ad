#include "connmgr/path.h"

#include <gmock/gmock.h>

#include "connmgr/interfaces.h"
#include "connmgr/verdicts.h"

namespace candor::connmgr {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;

PortAddress at(Fabric fabric, uint8_t index, const std::string& gid) {
  return {fabric, index, IpAddress::parse(gid).value().bytes};
}

Port infiniband(uint16_t lid, const std::string& gid = "fe80::1",
                std::vector<PartitionKey> keys = {{0, 0xffff}}) {
  return {"ib", 1, lid, 4096, false, 16, {at(Fabric::infiniband, 0, gid)}, std::move(keys)};
}

Port roce(std::vector<PortAddress> addresses) {
  return {"eth", 1, 7, 1024, false, 4, std::move(addresses)};
}

Path best(const std::vector<Port>& local, const std::vector<Port>& remote) {
  return choose_paths(local, remote).paths.at(0);
}

TEST(Path, InfinibandUsesLidsAndAddsGidsOnlyWhereNeeded) {
  const Path path = best({infiniband(3)}, {infiniband(9, "fe80::2")});
  EXPECT_EQ(path.remote.lid, 9);
  EXPECT_FALSE(path.global);
  EXPECT_TRUE(best({infiniband(3)}, {infiniband(9, "fec0::2")}).global);
  Port virtual_function = infiniband(9);
  virtual_function.needs_gids = true;
  EXPECT_TRUE(best({infiniband(3)}, {virtual_function}).global);
}

TEST(Path, PartitionsMatchByValueAndNeedAFullMember) {
  const Path path = best({infiniband(3, "fe80::1", {{0, 0x7fff}, {2, 0x0005}})},
                         {infiniband(9, "fe80::2", {{0, 0x7fff}, {4, 0x8005}})});
  EXPECT_EQ(path.local.pkey_index, 2);
  EXPECT_EQ(path.remote.pkey_index, 4);
  const Port limited = infiniband(3, "fe80::1", {{0, 0x7fff}});
  EXPECT_THAT(choose_paths({limited}, {limited}).refusals,
              ElementsAre(Field(&Refusal::code, Code::pkey_mismatch)));
}

TEST(Path, RocePrefersRoutableAddressesOnTheNearestSubnet) {
  const Path path =
      best({roce({at(Fabric::roce_v1, 0, "fe80::1"), at(Fabric::roce_v2, 1, "fe80::1"),
                  at(Fabric::roce_v2, 3, "203.0.113.1"), at(Fabric::roce_v2, 5, "192.0.2.1")})},
           {roce({at(Fabric::roce_v2, 0, "fe80::2"), at(Fabric::roce_v2, 8, "192.0.2.2")})});
  EXPECT_EQ(path.local.address.index, 5);
  EXPECT_EQ(path.remote.address.index, 8);
  EXPECT_TRUE(path.global);
  EXPECT_EQ(path.remote.lid, 0);
}

TEST(Path, RoceFallsBackToTheVersionThatBothHave) {
  const Port old = roce({at(Fabric::roce_v1, 0, "fe80::2")});
  EXPECT_EQ(
      best({roce({at(Fabric::roce_v2, 1, "192.0.2.1"), at(Fabric::roce_v1, 2, "fe80::1")})}, {old})
          .local.address.index,
      2);
  EXPECT_THAT(choose_paths({roce({at(Fabric::roce_v2, 1, "192.0.2.1")})},
                           {roce({at(Fabric::roce_v2, 1, "2001:db8::1")})})
                  .paths,
              testing::IsEmpty());
}

TEST(Path, PairsLikeWithLikeAndTakesTheSmallerLimits) {
  Port wide = roce({at(Fabric::roce_v2, 1, "192.0.2.1")});
  wide.mtu = 4096;
  wide.read_depth = 16;
  const PathChoice choice =
      choose_paths({infiniband(3), wide}, {roce({at(Fabric::roce_v2, 1, "192.0.2.2")})});
  ASSERT_EQ(choice.paths.size(), 1);
  EXPECT_EQ(choice.paths[0].mtu, 1024);
  EXPECT_EQ(choice.paths[0].read_depth, 4);
  EXPECT_THAT(
      choice.refusals,
      ElementsAre(Field(&Refusal::text, HasSubstr("ib:1 and eth:1: they share no link layer"))));
}

Port scif(uint16_t lid, const std::string& gid) {
  return {"scif0", 1, lid, 4096, false, 16, {at(Fabric::scif, 0, gid)}};
}

TEST(Path, ScifPairsByGidBecauseLidsRepeatInEachChassis) {
  EXPECT_THAT(describe(best({scif(1000, "4c79::1")}, {scif(1002, "4c79::1")})),
              HasSubstr("SCIF node 0, LID 1000) to scif0:1 (SCIF node 2"));
  EXPECT_THAT(choose_paths({scif(1000, "4c79::1")}, {scif(1002, "4c79::2")}).refusals,
              ElementsAre(Field(&Refusal::text, HasSubstr("different chassis"))));
}

TEST(Path, ABetterTierGivesWayIfItsSubnetHasAnotherManager) {
  Port near = infiniband(3);
  Port far = infiniband(4);
  Port theirs = infiniband(9);
  far.tier = 1;
  EXPECT_EQ(best({near, far}, {theirs}).local.lid, 3);
  far.manager_lid = theirs.manager_lid = 2;
  EXPECT_EQ(best({near, far}, {theirs}).local.lid, 4);
}

TEST(Verdicts, HoldForBothEndsOfAPairOfHostsUntilARetryIsDue) {
  const auto paths = choose_paths({infiniband(3), infiniband(4)}, {infiniband(9)}).paths;
  const Verdicts::Time then = std::chrono::steady_clock::now();
  Verdicts ours;
  ours.record("b", {paths[0], 0}, then);
  ours.record("b", {paths[1], 1024}, then);
  EXPECT_THAT(ours.apply("b", paths, then), ElementsAre(Field(&Path::mtu, 1024)));
  EXPECT_EQ(ours.apply("c", paths, then).size(), 2);
  EXPECT_THAT(ours.apply("b", paths, Verdicts::Time::max()),
              ElementsAre(Field(&Path::mtu, 1024), Field(&Path::mtu, 4096)));
  Verdicts theirs;
  theirs.hear("a", ours.about("b"), then);
  EXPECT_THAT(theirs.apply("a", {reversed(paths[0])}, then), testing::IsEmpty());
}

}  // namespace
}  // namespace candor::connmgr
