#include "diag/counters.h"
#include "diag/settings.h"
#include "tests/job/job.h"

namespace candor {
namespace {

using testing::ElementsAre;
using testing::EndsWith;
using testing::SizeIs;
using testing::StartsWith;

void expect_every_variable(const Outcome& outcome, size_t times) {
  const auto expect = [&](const std::string& name, const std::string& meaning) {
    EXPECT_THAT(outcome.lines(name + "="),
                testing::AllOf(SizeIs(times), testing::Each(EndsWith(" # " + meaning))));
  };
  for (const SettingSpec& spec : setting_specs())
    expect(std::string(spec.name), std::string(spec.meaning));
#define EXPECT_COUNTER(name, meaning) expect("candor_" #name, meaning);
  CANDOR_COUNTERS(EXPECT_COUNTER)
#undef EXPECT_COUNTER
}

TEST(HostTools, SeeEverySettingAndCounter) {
  const Outcome outcome = run_on("tcp", {{"variables"}});
  EXPECT_TRUE(passed(outcome));
  expect_every_variable(outcome, 1);
  EXPECT_THAT(outcome.lines("CANDOR_LINK="), ElementsAre(StartsWith("CANDOR_LINK=tcp #")));
  EXPECT_THAT(outcome.lines("CANDOR_LOG="), ElementsAre(StartsWith("CANDOR_LOG=warn #")));
}

TEST(HostTools, SeeThemBeforeInitAndThenAsTheJobHasThem) {
  const Outcome outcome = run(Job{{"variables"}, 1, {{"LIST_BEFORE_INIT", "1"}}});
  EXPECT_TRUE(passed(outcome));
  expect_every_variable(outcome, 2);
  EXPECT_THAT(outcome.lines("CANDOR_QP_TIMEOUT="),
              ElementsAre(StartsWith("CANDOR_QP_TIMEOUT=18"), StartsWith("CANDOR_QP_TIMEOUT=21")));
}

TEST(HostTools, FindTheMemoryOfALoneSharedWindow) {
  EXPECT_TRUE(passed(run(Job{{"lone_shared_window"}, 1})));
}

}  // namespace
}  // namespace candor
