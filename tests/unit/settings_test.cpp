#include "diag/settings.h"

#include <gmock/gmock.h>

#include <fstream>

namespace candor {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

LoadedSettings load(std::vector<const char*> environment, const std::string& site = "") {
  const auto path =
      std::filesystem::path(testing::TempDir()) / ("candor.conf." + std::to_string(getpid()));
  if (!site.empty()) std::ofstream(path) << site;
  environment.push_back(nullptr);
  LoadedSettings loaded = load_settings(path, environment.data());
  std::filesystem::remove(path);
  return loaded;
}

TEST(Settings, AreReadAsPeopleTypeThem) {
  const auto loaded = load({"CANDOR_LINK= Verbs\r", "CANDOR_DEVICE=^mlx5_0, ^mlx5_1:2",
                            "CANDOR_PKEY=0X8001", "CANDOR_PORT_RANGE=5000 - 5100",
                            "CANDOR_MUTE=No-RDMA, mtt-small", "CANDOR_LOG=", "PATH=/bin"});
  EXPECT_THAT(loaded.bad_values, IsEmpty());
  EXPECT_THAT(loaded.unknown_names, IsEmpty());
  EXPECT_EQ(loaded.values.link, LinkChoice::verbs);
  EXPECT_TRUE(loaded.values.devices.excludes);
  EXPECT_THAT(loaded.values.devices.items, ElementsAre("mlx5_0", "mlx5_1:2"));
  EXPECT_EQ(loaded.values.pkey, 0x8001U);
  EXPECT_EQ(loaded.values.port_range.high, 5100);
  EXPECT_THAT(loaded.values.mute, ElementsAre("mtt-small", "no-rdma"));
  EXPECT_EQ(loaded.values.log, LogLevel::warn);
}

TEST(Settings, SizesTakeAnySpellingOfAUnit) {
  for (const std::string size : {"128M", "128MiB", "128 mb", "131072k", "134217728"}) {
    EXPECT_EQ(load({("CANDOR_UNMATCHED_LIMIT=" + size).c_str()}).values.unmatched_limit, 128U << 20)
        << size;
  }
}

TEST(Settings, ABadValueIsRefusedWithThoseAllowed) {
  for (const char* assignment :
       {"CANDOR_LINK=ib", "CANDOR_SERVICE_LEVEL=16", "CANDOR_GID_INDEX=-1", "CANDOR_QP_TIMEOUT=1.5",
        "CANDOR_PORT_RANGE=9:8", "CANDOR_UNMATCHED_LIMIT=99999999999T", "CANDOR_UNMATCHED_LIMIT=64",
        "CANDOR_DEVICE=a,^b", "CANDOR_MUTE=nothing"}) {
    const auto loaded = load({assignment});
    ASSERT_EQ(loaded.bad_values.size(), 1) << assignment;
    EXPECT_THAT(loaded.bad_values[0].cause, HasSubstr(", but must be "));
  }
  EXPECT_THAT(load({"CANDOR_LINK=ib"}).bad_values[0].cause, HasSubstr("auto, verbs, tcp or ofi"));
}

TEST(Settings, AMisspeltNameGetsTheNearest) {
  const auto loaded = load({"CANDOR_IFCAE=eth0"});
  ASSERT_EQ(loaded.unknown_names.size(), 1);
  EXPECT_THAT(loaded.unknown_names[0].cause, HasSubstr("the nearest name is CANDOR_IFACE"));
}

TEST(Settings, TheEnvironmentWinsOverTheSiteFile) {
  const auto loaded = load({"CANDOR_LINK=tcp"},
                           "\xEF\xBB\xBF# site\r\nCANDOR_LINK=verbs\r\n\r\nexport "
                           "candor_traffic_class = \"106\" # lossless\r\n");
  EXPECT_THAT(loaded.bad_values, IsEmpty());
  EXPECT_EQ(loaded.values.link, LinkChoice::tcp);
  EXPECT_EQ(loaded.values.traffic_class, 106);
  EXPECT_THAT(loaded.given.at("CANDOR_TRAFFIC_CLASS").origin, testing::EndsWith(":4"));
}

TEST(Settings, ALineThatIsNoAssignmentIsNamed) {
  const auto loaded = load({}, "CANDOR_LINK tcp\n");
  ASSERT_EQ(loaded.bad_values.size(), 1);
  EXPECT_THAT(loaded.bad_values[0].step, testing::EndsWith(":1"));
}

}  // namespace
}  // namespace candor
