// What places a job's report, and the copy that CANDOR_REPORT_DIR keeps.
#include <boost/algorithm/string.hpp>

#include "cli/files.h"
#include "diag/saved_report.h"
#include "tests/job/simulated.h"

namespace candor {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;

std::vector<std::filesystem::path> files_in(const ScratchFolder& folder) {
  return {std::filesystem::directory_iterator(folder.path), {}};
}

TEST(HostSavedReports, NameTheSchedulersJobOrElseTheLaunchers) {
  Job job{{"ring"}, 2, {{"CANDOR_DEVICE", "none"}}};
  const std::string stamp = " at 2[0-9-]{9}T[0-9:]{8}Z, Candor " CANDOR_VERSION "$";
  EXPECT_THAT(run(job).lines("  job: "), ElementsAre(ContainsRegex("kvs_[^ ]+" + stamp)));
  job.wrapper = {"env", "PBS_JOBID=9.head\033"};
  EXPECT_THAT(run(job).lines("  job: "), ElementsAre(ContainsRegex(" 9.head.x1b" + stamp)));
}

TEST(SimulatedSavedReports, HoldTheEventsThatLedToTheFault) {
  const ScratchFolder folder;
  const Simulation outcome =
      simulate("stale-key", {{"exchange", "4857680"}, 2, {{"CANDOR_REPORT_DIR", folder.path}}});
  EXPECT_TRUE(passed(outcome, {"warning[remote-access]"}));
  const auto files = files_in(folder);
  ASSERT_EQ(files.size(), 1) << outcome;
  EXPECT_THAT(outcome.output, HasSubstr("  saved:  " + files[0].string() + "\n"));
  EXPECT_THAT(run(Words{bin + "candor", "explain", files[0]}).output,
              AllOf(HasSubstr(outcome.lines("  step: ").at(0)),
                    ContainsRegex("What rank . did.*is queue pair.*registered 0x")));
}

TEST(SimulatedSavedReports, AndTracesHoldNoToken) {
  const ScratchFolder folder;
  const Simulation outcome =
      simulate("stale-key", exchange(2, {{"CANDOR_REPORT_DIR", folder.path}, {"PRINT_CARD", "1"}}));
  const std::string told = outcome.output + cli::read_file(files_in(folder).at(0)).value();
  ASSERT_EQ(outcome.lines("card: ").size(), 2);
  for (const std::string& card : outcome.lines("card: ")) {
    Words fields;
    boost::split(fields, card, boost::is_any_of(","));
    for (const std::string& half : {fields.at(1), fields.at(2)}) {
      EXPECT_EQ(told.find(half), told.rfind(half));
      EXPECT_THAT(told, testing::Not(HasSubstr(std::to_string(std::stoull(half, nullptr, 16)))));
    }
  }
}

TEST(HostSavedReports, AboutABufferHoldNoneOfItsBytes) {
  const ScratchFolder folder;
  const Outcome outcome = run_on(
      "tcp",
      {{"overwrite_a_secret"}, 2, {{"CANDOR_REPORT_DIR", folder.path}, {"CANDOR_LOG", "trace"}}});
  ASSERT_TRUE(passed(outcome, {"warning[buffer-freed-in-flight]"}));
  EXPECT_THAT(outcome.output + cli::read_file(files_in(folder).at(0)).value(),
              testing::Not(testing::ContainsRegex("ZZZZ|(5[aA] ?){4}|(90, ?){4}")));
}

TEST(HostSavedReports, AnErrorOfEveryRankIsOneFileBeforeTheJobEnds) {
  const ScratchFolder folder;
  const Outcome outcome =
      run(Job{{"nothing"}, 4, {{"CANDOR_REPORT_DIR", folder.path}, {"CANDOR_LINK", "fast"}}});
  expect_error(outcome, "bad-setting", "  saved:  " + folder.path);
  const auto files = files_in(folder);
  ASSERT_EQ(files.size(), 1) << outcome;
  EXPECT_TRUE(load_report(files[0]).value().fatal);
}

}  // namespace
}  // namespace candor
