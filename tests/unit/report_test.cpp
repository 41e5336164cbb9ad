#include "diag/report.h"

#include <gmock/gmock.h>

#include "connmgr/relatives.h"

namespace candor {
namespace {

using testing::ElementsAre;

TEST(Report, RendersEveryPartOfAMergedFailure) {
  Failure failure =
      call_failed(Code::registration_failed, ENOMEM, "ibv_reg_mr(0x1000, 64)", {"a.cpp", 7})
          .value();
  failure.device = "mlx4_0";
  failure.during = "send";
  failure.fix = "(user) wait";
  Report report = make_report(failure, 32, "node085", "copying");
  merge(report, make_report(failure, 33, "node086", "copying"));
  EXPECT_EQ(
      render(report),
      "candor: warning[registration-failed]: memory could not be registered with the adapter\n"
      "  where:  ranks 32-33 on node[085-086], mlx4_0\n"
      "  during: send\n"
      "  step:   ibv_reg_mr(0x1000, 64) failed (a.cpp:7)\n"
      "  cause:  ibv_reg_mr: Cannot allocate memory (errno 12)\n"
      "  now:    copying\n"
      "  fix:    (user) wait\n"
      "  more:   candor explain registration-failed\n");
}

TEST(Report, WithoutAWayOnIsAnErrorAndWithoutACauseSaysSo) {
  const std::string text = render(make_report({Code::link_lost}, 0, "a", ""));
  EXPECT_THAT(text, testing::StartsWith("candor: error[link-lost]: "));
  EXPECT_THAT(text, testing::HasSubstr("cause:  unknown\n"));
}

TEST(Report, FoldsRanksAndHosts) {
  EXPECT_EQ(fold_ranks({4}), "rank 4");
  EXPECT_EQ(fold_ranks({0, 1, 2, 7, 9, 10}), "ranks 0-2,7,9-10");
  EXPECT_EQ(fold_hosts({"login", "n01.c2", "n02.c2", "n07.c2", "n9", "r1n3-ib", "r1n4-ib",
                        "x12345678901"}),
            "login,n9,n[01-02,07].c2,r1n[3-4]-ib,x12345678901");
}

TEST(ReportTree, ClimbsFromTheHostsFirstRankToRankZero) {
  std::vector<int> hosts(4000);
  for (size_t rank = 0; rank < hosts.size(); ++rank)
    hosts[rank] = 9000 - static_cast<int>(rank) / 2;
  EXPECT_THAT(connmgr::find_relatives(0, hosts).ancestors, ElementsAre());
  EXPECT_THAT(connmgr::find_relatives(1, hosts).ancestors, ElementsAre(0));
  EXPECT_THAT(connmgr::find_relatives(64, hosts).ancestors, ElementsAre(0));
  EXPECT_THAT(connmgr::find_relatives(3999, hosts).ancestors, ElementsAre(3998, 124, 2, 0));
  EXPECT_THAT(connmgr::find_relatives(3, std::vector{5, 6, 5, 6}).ancestors, ElementsAre(1, 0));
}

}  // namespace
}  // namespace candor
