// Fails each verbs and socket call of a small job in turn. It runs under scripts/simulate.
#include <fmt/format.h>

#include <fstream>
#include <map>

#include "tests/job/job.h"

namespace candor {
namespace {

// A call that is made more often than this is in a polling loop or on the path of every message.
constexpr uint64_t all_up_to = 12;

class Sweep : public testing::TestWithParam<std::tuple<const char*, int>> {
 protected:
  static Outcome launch(const std::string& variable, const std::string& value) {
    const auto [link, rank] = GetParam();
    return run(Job{{"there_and_back"},
                   2,
                   {{"CANDOR_LINK", link}, {"SWEEP_RANK", std::to_string(rank)}, {variable, value}},
                   {"env", "LD_PRELOAD=" BUILD_DIR "/tests/sweep/libsweep.so"},
                   {"timeout", "15"}});
  }

  static std::map<std::string, uint64_t> list_calls() {
    const ScratchFolder folder;
    EXPECT_TRUE(passed(launch("SWEEP_LIST", folder.path + "/list")));
    std::map<std::string, uint64_t> calls;
    std::ifstream list(folder.path + "/list");
    for (std::string name; list >> name;) list >> calls[name];
    calls.erase("large_read_key");
    return calls;
  }
};

INSTANTIATE_TEST_SUITE_P(Calls, Sweep,
                         testing::Combine(testing::Values("auto", "tcp"), testing::Values(0, 1)));

// Reports say "send" and "recv" for all of their kin.
std::string as_reported(const std::string& call) {
  return call.starts_with("send") || call.starts_with("recv") ? call.substr(0, 4) : call;
}

TEST_P(Sweep, EndsWithRightDataOrOneReportThatNamesTheCall) {
  const auto calls = list_calls();
  ASSERT_TRUE(
      calls.contains(std::get<0>(GetParam()) == std::string("tcp") ? "sendto" : "ibv_post_send"));
  int struck = 0;
  for (const auto& [call, count] : calls) {
    for (uint64_t nth = 1; nth <= count; nth = nth < all_up_to ? nth + 1 : 4 * nth) {
      const std::string plan = fmt::format("{}:{}", call, nth);
      const Outcome outcome = launch("SWEEP_CALL", plan);
      struck += static_cast<int>(outcome.lines("sweep: failed").size());
      const Words reports = outcome.reports();
      const bool right = outcome.succeeded && outcome.lines("scenario passed").size() == 1;
      const bool named = reports.size() == 1 && !outcome.lines(as_reported(call) + "(").empty();
      const bool crashed = !outcome.lines("Assert").empty() || !outcome.lines("signal").empty() ||
                           !outcome.lines(": failed: ").empty() ||
                           !outcome.lines("status 124").empty();
      EXPECT_TRUE(!crashed && (right ? reports.size() <= 1 : named)) << plan << '\n' << outcome;
    }
  }
  EXPECT_GT(struck, calls.size());
  std::printf("failed %d calls of %zu kinds\n", struck, calls.size());
}

}  // namespace
}  // namespace candor
