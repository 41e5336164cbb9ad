// Adapters that are limited, unusable or out of the ordinary. These run on devices.json.
#include <hwloc/openfabrics-verbs.h>

#include <filesystem>

#include "tests/simulator/tests/end.h"

namespace simulator {
namespace {

// Runs a shell command among that host's files.
bool holds_on(const std::string& host, const std::string& command) {
  return std::system(("on-host " + host + " '" + command + "'").c_str()) == 0;
}

ibv_device* first_device_of(const std::string& host) {
  move_to_host(host);
  const std::unique_ptr<ibv_device*, decltype(&ibv_free_device_list)> list(
      ibv_get_device_list(nullptr), ibv_free_device_list);
  if (!list) throw std::runtime_error("there is no list of devices");
  return *list;
}

TEST(Devices, AnEmptyListHasThreeCausesThatTheFilesTellApart) {
  for (const char* host : {"no-adapter", "no-provider", "no-node"}) {
    EXPECT_EQ(first_device_of(host), nullptr) << host;
  }
  EXPECT_TRUE(holds_on("no-adapter", "cd /sys/class/infiniband && test ! -e *"));
  EXPECT_TRUE(holds_on("no-provider", "test -d /sys/class/infiniband/* -a -c /dev/infiniband/*"));
  EXPECT_TRUE(holds_on("no-node", "test -d /sys/class/infiniband/* -a ! -e /dev/infiniband"));
}

TEST(Devices, AForbiddenOneIsListedButDoesNotOpen) {
  EXPECT_EQ(ibv_open_device(first_device_of("forbidden")), nullptr);
  EXPECT_EQ(errno, EACCES);
}

TEST(Devices, OneWithoutRcStillHasDatagrams) {
  const End end({"no-rc", IBV_QPT_UD});
  EXPECT_FALSE(end.make_pair());
  EXPECT_EQ(errno, EOPNOTSUPP);
}

TEST(Devices, IwarpDoesNotConnectByAddress) {
  EXPECT_EQ(first_device_of("iwarp")->transport_type, IBV_TRANSPORT_IWARP);
  EXPECT_EQ(write_between("iwarp", "iwarp"), lost);
}

TEST(Devices, ALidOnEthernetIsNoAddress) {
  Ends ends({"roce-lid"}, {"roce-lid"});
  EXPECT_EQ(ends.a.port.lid, 7);
  ends.a.attributes.ah_attr.is_global = 0;
  EXPECT_EQ(move_to_rtr(ends.a), EINVAL);
  EXPECT_EQ(write_between("roce-lid", "roce-lid"), arrived);
}

TEST(Devices, ScifStaysInItsChassis) {
  EXPECT_EQ(write_between("one", "one-mic0"), arrived);
  EXPECT_EQ(write_between("one", "two-mic0"), lost);
  Ends apart({"one"}, {"two-mic0"});
  apart.a.use_gid(0, apart.b);
  EXPECT_EQ(move_to_rtr(apart.a), EINVAL);
  // This chassis's own GID, with a LID that only the other has.
  Ends astray({"one"}, {"two-mic1"});
  astray.a.use_gid(0, astray.a);
  EXPECT_EQ(move_to_rtr(astray.a), EINVAL);
}

// Devices.KnowTheirCpus runs this, since only on-host brings a host's files.
TEST(AmongPlacedFiles, HwlocFindsTheCpus) {
  hwloc_topology_t made = nullptr;
  ASSERT_EQ(hwloc_topology_init(&made), 0);
  const std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)> topology(
      made, hwloc_topology_destroy);
  ASSERT_EQ(hwloc_topology_load(made), 0);
  const std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)> cpus(hwloc_bitmap_alloc(),
                                                                           hwloc_bitmap_free);
  ASSERT_EQ(hwloc_ibv_get_device_cpuset(made, first_device_of("placed"), cpus.get()), 0);
  std::array<char, 64> list{};
  hwloc_bitmap_list_snprintf(list.data(), list.size(), cpus.get());
  EXPECT_STREQ(list.data(), "1,32-33");
}

TEST(Devices, KnowTheirCpus) {
  const std::string self = std::filesystem::read_symlink("/proc/self/exe");
  EXPECT_TRUE(holds_on("placed", '"' + self + "\" --gtest_filter=AmongPlacedFiles.*"));
  EXPECT_TRUE(holds_on("placed",
                       "cd /sys/class/infiniband/mlx5_0/device && grep -qx 1 numa_node && "
                       "grep -qx 1,32,33 local_cpulist"));
}

TEST(Devices, QueuePairsRunOutForTheWholeAdapter) {
  const Ends ends({"small"}, {"small"});
  Pair third = ends.a.make_pair();
  EXPECT_TRUE(third);
  EXPECT_FALSE(ends.b.make_pair());
  EXPECT_EQ(errno, ENOMEM);
  third.reset();
  EXPECT_TRUE(ends.b.make_pair());
}

TEST(Devices, LimitMessagesAndCompletionQueues) {
  EXPECT_EQ(write_between("small", "plain", {.length = 1000}), arrived);
  EXPECT_EQ(write_between("small", "plain", {.length = 1001}), IBV_WC_LOC_LEN_ERR);
  const End end({"small"});
  EXPECT_EQ(ibv_create_cq(end.context.get(), 257, nullptr, nullptr, 0), nullptr);
  EXPECT_EQ(errno, EINVAL);
}

}  // namespace
}  // namespace simulator
