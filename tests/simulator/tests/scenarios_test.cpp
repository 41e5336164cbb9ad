// What scenario files can say. Each suite runs on the scenario that it is named for.
#include <filesystem>
#include <fstream>

#include "tests/simulator/tests/end.h"

namespace simulator {
namespace {

TEST(Oddities, PartitionsMatchByValueAndNeedOneFullMember) {
  EXPECT_EQ(write_between("limited", "plain"), lost);
  EXPECT_EQ(write_between("limited", "plain", {.pkey_index = 1}), arrived);
  EXPECT_EQ(write_between("limited", "limited"), lost);
}

TEST(Oddities, SubnetsNeedAGrhAndFabricsNeverMeet) {
  EXPECT_EQ(write_between("plain", "other-subnet"), lost);
  EXPECT_EQ(write_between("plain", "other-subnet", {.gid = 0}), arrived);
  EXPECT_EQ(write_between("plain", "other-fabric", {.gid = 0}), lost);
}

TEST(Oddities, ANarrowSwitchLosesOnlyLongPackets) {
  EXPECT_EQ(write_between("plain", "narrow", {.length = 512}), arrived);
  EXPECT_EQ(write_between("plain", "narrow", {.length = 513}), lost);
}

TEST(Oddities, OnlyRoutableGidsCrossARouter) {
  EXPECT_EQ(write_between("near", "near", {.gid = 0}), arrived);
  EXPECT_EQ(write_between("near", "far", {.gid = 0}), lost);
  EXPECT_EQ(write_between("near", "far", {.gid = 3}), arrived);
}

TEST(Oddities, GidTablesHaveHolesAndUnreadableSlots) {
  Ends ends({"near"}, {"near"});
  ibv_gid_entry entry{};
  EXPECT_EQ(ibv_query_gid_ex(ends.a.context.get(), 1, 1, &entry, 0), ENODATA);
  EXPECT_EQ(ibv_query_gid_ex(ends.a.context.get(), 1, 2, &entry, 0), EINVAL);
  ends.a.use_gid(1, ends.b);
  EXPECT_EQ(move_to_rtr(ends.a), ENODATA);
}

TEST(Oddities, FaultsAreCounted) {
  End end({"counted"});
  std::string outcomes;
  for (int i = 0; i < 7; ++i) {
    outcomes += end.enrol(end.bytes.data(), 8) ? '.' : errno == EAGAIN ? 'x' : '?';
  }
  EXPECT_EQ(outcomes, ".x.x...");
}

TEST(Oddities, AQueuePairCanFailOutright) {
  Ends ends({"fragile"}, {"plain"});
  ends.start();
  EXPECT_EQ(ends.write(), arrived);
  EXPECT_EQ(ends.write(), IBV_WC_WR_FLUSH_ERR);
  EXPECT_EQ(ends.a.event().event_type, IBV_EVENT_QP_FATAL);
}

TEST(Oddities, DroppedPacketsAreRetried) {
  EXPECT_EQ(write_between("lossy", "plain"), lost);
  EXPECT_EQ(write_between("lossy", "plain"), arrived);
}

TEST(Flap, APortGoesDownComesBackAndGoesForGood) {
  Ends ends({"node1"}, {"node2"});
  for (const auto type : {IBV_EVENT_PORT_ERR, IBV_EVENT_PORT_ACTIVE, IBV_EVENT_PORT_ERR}) {
    const ibv_async_event event = ends.a.event();
    EXPECT_EQ(std::pair(event.event_type, event.element.port_num), std::pair(type, 1));
  }
  EXPECT_EQ(End({"node1"}).port.state, IBV_PORT_DOWN);
  EXPECT_EQ(write_between("node2", "node1"), lost);
}

TEST(ScifCards, ReachTheHostButNotEachOther) {
  EXPECT_EQ(write_between("node1", "node1-mic0", {.gid = 0}), arrived);
  EXPECT_EQ(write_between("node1-mic1", "node1", {.gid = 0}), arrived);
  EXPECT_EQ(write_between("node1-mic0", "node1-mic1"), lost);
  Ends cards({"node1-mic0"}, {"node1-mic1"});
  EXPECT_EQ(cards.b.port.lid, 1002);
  cards.a.use_gid(0, cards.b);
  EXPECT_EQ(move_to_rtr(cards.a), EINVAL);
  EXPECT_THROW(End({.shared_receives = true}), std::runtime_error);
}

TEST(StaleKey, RefusesOneLargeTransfer) {
  Ends ends({"node1"}, {"node2"});
  ends.start();
  EXPECT_EQ(ends.write(4096), arrived);
  EXPECT_EQ(ends.write(100'000), IBV_WC_REM_ACCESS_ERR);
  EXPECT_EQ(ends.b.event().event_type, IBV_EVENT_QP_ACCESS_ERR);
  EXPECT_EQ(write_between("node1", "node2", {.length = 100'000}), arrived);
}

TEST(NoStack, ListsNothing) {
  EXPECT_EQ(ibv_get_device_list(nullptr), nullptr);
  EXPECT_EQ(errno, ENOSYS);
  EXPECT_FALSE(std::filesystem::exists("/sys/class/infiniband_verbs"));
}

TEST(RoceOnly, RefusesAnAddressHandleMadeOfALid) {
  const End end;
  ibv_ah_attr address{.dlid = end.port.lid, .port_num = 1};
  EXPECT_EQ(end.port.lid, 0);
  EXPECT_EQ(ibv_create_ah(end.domain.get(), &address), nullptr);
  EXPECT_EQ(errno, EINVAL);
}

TEST(SmallMtt, ALargeBufferTakesAllOfOneAdaptersTable) {
  int log_num_mtt = 0;
  std::ifstream("/sys/module/mlx4_core/parameters/log_num_mtt") >> log_num_mtt;
  EXPECT_EQ(log_num_mtt, 11);
  std::vector<char> buffer(4'857'680);
  Ends ends({"node1"}, {"node1"});
  const End elsewhere({"node2"});
  ends.a.region.reset();
  EXPECT_FALSE(ends.a.enrol(buffer.data(), buffer.size()));
  EXPECT_EQ(errno, ENOMEM);
  ends.b.region.reset();
  EXPECT_TRUE(ends.a.enrol(buffer.data(), buffer.size()));
}

}  // namespace
}  // namespace simulator
