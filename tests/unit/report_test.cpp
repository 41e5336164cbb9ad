#include "diag/report.h"

#include <gmock/gmock.h>

#include <fstream>

#include "connmgr/relatives.h"
#include "diag/job_identity.h"
#include "diag/log.h"
#include "diag/saved_report.h"
#include "diag/text.h"

namespace candor {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Report a_warning() { return make_report({Code::stall, "waiting", "a cycle"}, 0, "a", "waiting"); }

TEST(Report, RendersEveryPartOfAMergedFailure) {
  Failure failure =
      call_failed(Code::registration_failed, ENOMEM, "ibv_reg_mr(0x1000, 64)", {"a.cpp", 7})
          .value();
  failure.device = "mlx4_0";
  failure.during = "send";
  failure.fix = "(user) wait";
  Report report = make_report(failure, 32, "node085", "copying");
  merge(report, make_report(failure, 33, "node086", "copying"));
  EXPECT_THAT(report.time, testing::MatchesRegex("2[0-9-]{9}T[0-9:]{8}Z"));
  report.time = "noon";
  report.job = "7.0";
  EXPECT_EQ(
      render(report),
      "candor: warning[registration-failed]: memory could not be registered with the adapter\n"
      "  where:  ranks 32-33 on node[085-086], mlx4_0\n"
      "  during: send\n"
      "  step:   ibv_reg_mr(0x1000, 64) failed (a.cpp:7)\n"
      "  cause:  ibv_reg_mr: Cannot allocate memory (errno 12)\n"
      "  now:    copying\n"
      "  fix:    (user) wait\n"
      "  job:    7.0 at noon, Candor " CANDOR_VERSION
      "\n"
      "  more:   candor explain registration-failed\n");
}

TEST(Report, WithoutAWayOnIsAnErrorAndWithoutACauseSaysSo) {
  const std::string text = render(make_report({Code::link_lost}, 0, "a", ""));
  EXPECT_THAT(text, testing::StartsWith("candor: error[link-lost]: "));
  EXPECT_THAT(text, HasSubstr("cause:  unknown\n"));
}

TEST(Report, FoldsRanksAndHosts) {
  EXPECT_EQ(fold_ranks({4}), "rank 4");
  EXPECT_EQ(fold_ranks({0, 1, 2, 7, 9, 10}), "ranks 0-2,7,9-10");
  EXPECT_EQ(fold_hosts({"login", "n01.c2", "n02.c2", "n07.c2", "n9", "r1n3-ib", "r1n4-ib",
                        "x12345678901"}),
            "login,n9,n[01-02,07].c2,r1n[3-4]-ib,x12345678901");
}

TEST(Report, IndentsFurtherLinesAndDisarmsControlCharacters) {
  Report report = a_warning();
  report.hosts = {"a\ncandor: error[x]"};
  report.checked = "one\033[2J\r\ncandor: tw\xc3\xb6 \xc2\x9b \xff\n";
  EXPECT_THAT(render(report), HasSubstr("on a\\x0acandor: error[x]\n"));
  EXPECT_THAT(render(report), HasSubstr("  found:  one\\x1b[2J\\x0d\n"
                                        "          candor: tw\xc3\xb6 \\xc2\\x9b \\xff\n"));
}

TEST(Report, IsCutToFourteenLinesInPrintOnly) {
  Report report = a_warning();
  for (int i = 1; i < 5000; ++i) {
    report.ranks.insert(2 * i);
    report.hosts.insert("node" + std::to_string(10000 + 2 * i));
    report.checked += "rank " + std::to_string(i) + " waits\n";
  }
  report.step.assign(5000, 'x');
  const std::string text = render(report);
  EXPECT_EQ(split_lines(text).size(), 14);
  EXPECT_LT(text.size(), 2000);
  EXPECT_THAT(text, HasSubstr(",... (5000 in all) on a,node[10002,"));
  EXPECT_THAT(text, HasSubstr(",...] (5000 in all)\n"));
  EXPECT_THAT(text, HasSubstr("rank 6 waits ... (4993 more lines)\n  cause:"));
  EXPECT_THAT(render_whole(report), HasSubstr("rank 4999 waits\n"));
  EXPECT_THAT(render_whole(report), HasSubstr(",19998]\n"));
}

TEST(Report, NamesTheJobAsItsSchedulerDoes) {
  const auto id = [](std::vector<std::string> variables) {
    std::vector<char*> entries;
    entries.reserve(variables.size() + 1);
    for (std::string& text : variables) entries.push_back(text.data());
    entries.push_back(nullptr);
    char** const own = std::exchange(environ, entries.data());
    std::string found = scheduler_job_id("none");
    environ = own;
    return found;
  };
  EXPECT_EQ(id({"SLURM_STEP_ID=2", "SLURM_JOB_ID=47"}), "47.2");
  EXPECT_EQ(id({"SLURM_JOB_ID=47", "FLUX_JOB_ID=f2x"}), "f2x");
  EXPECT_EQ(id({"SLURM_JOB_ID=", "PBS_JOBID=9.head"}), "9.head");
  EXPECT_EQ(id({"JOB_ID=3"}), "none");
}

class Saving : public testing::Test {
 protected:
  Saving() { settings.report_dir = top / "reports"; }
  ~Saving() override { std::filesystem::remove_all(top); }

  std::string printed(const Report& report) const {
    testing::internal::CaptureStderr();
    if (const Log log(settings, 0); log.wants(report)) log.print(report);
    return testing::internal::GetCapturedStderr();
  }

  std::vector<std::filesystem::path> files() const {
    return {std::filesystem::directory_iterator(settings.report_dir), {}};
  }

  const std::filesystem::path top = testing::TempDir() + "saving-" + std::to_string(getpid());
  Settings settings;
};

TEST_F(Saving, KeepsEverythingNamesTheFileAndNeverOverwrites) {
  Report report = a_warning();
  report.job = "../7";
  report.checked = "1\n2\n3\n4\n5\n6\n7\n8\n9";
  report.events = {{0.5, "connected"}};
  const std::string text = printed(report);
  ASSERT_EQ(files().size(), 1);
  const std::string path = files()[0];
  EXPECT_THAT(path, HasSubstr("/reports/candor-.._7-stall-"));
  EXPECT_THAT(text, testing::EndsWith("  saved:  " + path + "\n"));
  EXPECT_EQ(split_lines(text).size(), 14);

  printed(report);
  EXPECT_EQ(files().size(), 2);
  EXPECT_EQ(render_whole(load_report(path).value()), render_whole(report));
  EXPECT_EQ(load_report(path)->events.at(0).text, "connected");
}

TEST_F(Saving, ThatFailsDoesNotHideTheReport) {
  std::ofstream(top) << "a file is in the way";
  for (const LogLevel level : {LogLevel::warn, LogLevel::quiet}) {
    settings.log = level;
    EXPECT_THAT(printed(a_warning()),
                testing::MatchesRegex("candor: warning.*\n  saved:  no; cannot create [^\n]*\n"));
  }
}

TEST_F(Saving, GoesOnWhenQuietButNotWhenMuted) {
  settings.log = LogLevel::quiet;
  EXPECT_EQ(printed(a_warning()), "");
  settings.mute = {"stall"};
  EXPECT_EQ(printed(a_warning()), "");
  EXPECT_EQ(files().size(), 1);
}

TEST(ReportTree, ClimbsFromTheHostsFirstRankToRankZero) {
  std::vector<int> hosts(4000);
  for (size_t rank = 0; rank < hosts.size(); ++rank)
    hosts[rank] = 9000 - static_cast<int>(rank) / 2;
  EXPECT_THAT(connmgr::find_relatives(0, hosts).ancestors, ElementsAre());
  EXPECT_THAT(connmgr::find_relatives(1, hosts).ancestors, ElementsAre(0));
  EXPECT_THAT(connmgr::find_relatives(64, hosts).ancestors, ElementsAre(0, 1, 2));
  EXPECT_THAT(connmgr::find_relatives(3999, hosts).ancestors, ElementsAre(3998, 124, 2, 0, 1));
  EXPECT_THAT(connmgr::find_relatives(2, hosts).ancestors, ElementsAre(0, 1));
  EXPECT_THAT(connmgr::find_relatives(3, std::vector{5, 6, 5, 6}).ancestors, ElementsAre(1, 0));
}

}  // namespace
}  // namespace candor
