#include "cli/bench/comparison.h"

#include <nlohmann/json.hpp>

#include "cli/bench/report.h"
#include "cli/bench/statistics.h"
#include "tests/cli/support.h"

namespace candor::cli::bench {
namespace {

Outcome timed(const std::vector<double>& times, const std::string& transport = "tcp") {
  Outcome outcome;
  for (const double time : times) {
    outcome.samples.push_back({.microseconds = time, .transport = transport});
  }
  return outcome;
}

Outcome hung_after(const std::vector<double>& times) {
  return {timed(times).samples, Loss{Loss::Kind::hung, "stuck"}};
}

// Each row has the outcomes of Candor and two peers in one case.
Contest contest_of(const std::vector<std::array<Outcome, 3>>& rows) {
  Contest contest{.schedule = {.rounds = 3}, .link = Link::tcp};
  for (const char* label : {"candor", "first", "second"}) {
    contest.sides.push_back({.identity = {Stack::unknown, label, "MPI 1"}, .prefix = "/p"});
  }
  for (const auto& row : rows) {
    const Case& next = contest.cases.emplace_back(headline_cases().at(contest.cases.size()));
    for (size_t i = 0; i < row.size(); ++i) contest.sides[i].outcomes[next.name] = row[i];
  }
  return contest;
}

std::optional<double> ratio_of(const std::array<Outcome, 3>& row) {
  const auto ratio = compare(contest_of({row})).rows[0].ratio;
  return ratio ? std::optional(ratio->value) : std::nullopt;
}

Contest eventful_contest() {
  return contest_of({{timed({0.5, 0.45, 0.55}), timed({4, 4, 4}), timed({12, 12, 12})},
                     {timed({1000, 1000, 1000}), timed({1, 1, 1}, "shm"), timed({2e3, 2e3, 2e3})},
                     {hung_after({7}), timed({3, 3, 3}), timed({3, 3, 3})}});
}

TEST(Statistics, MedianIgnoresOrderAndOutliers) {
  EXPECT_EQ(median({900, 1, 2}), 2);
  EXPECT_EQ(median({900, 4, 1, 2}), 3);
  EXPECT_EQ(median({5}), 5);
}

TEST(Statistics, SpreadIsHalfTheRangeOverTheMedian) { EXPECT_DOUBLE_EQ(spread({14, 9, 10}), 0.25); }

TEST(Statistics, GeometricMeanBalancesAGainAgainstALoss) {
  EXPECT_DOUBLE_EQ(geometric_mean({4, 0.25}), 1);
  EXPECT_DOUBLE_EQ(geometric_mean({2, 8}), 4);
}

TEST(Ratio, IsAgainstTheFastestPeer) {
  EXPECT_EQ(ratio_of({timed({2}), timed({6}), timed({8})}), 3);
  EXPECT_EQ(ratio_of({timed({2}), timed({6}), timed({1})}), 0.5);
}

TEST(Ratio, LeavesOutAPeerOnAnotherTransport) {
  EXPECT_EQ(ratio_of({timed({2}), timed({1}, "shm"), timed({8})}), 4);
  EXPECT_EQ(ratio_of({timed({2}, "rdma"), timed({8}, "rdma"), timed({1})}), 4);
  EXPECT_EQ(ratio_of({timed({2}, "rdma"), timed({8}), timed({1})}), std::nullopt);
}

TEST(Ratio, LeavesOutAPeerWhoseTransportChanged) {
  Outcome wavering = timed({1, 1});
  wavering.samples[1].transport = "shm";
  EXPECT_EQ(ratio_of({timed({2}), wavering, timed({8})}), 4);
}

TEST(Ratio, LeavesOutAPeerThatLostTheCase) {
  EXPECT_EQ(ratio_of({timed({2}), hung_after({1}), timed({8})}), 4);
}

TEST(Ratio, NeedsCandorOnTheNetwork) {
  EXPECT_EQ(ratio_of({timed({2}, "shm"), timed({4}, "shm"), timed({8})}), std::nullopt);
  EXPECT_EQ(ratio_of({hung_after({2}), timed({4}), timed({8})}), std::nullopt);
}

TEST(Table, ShowsTimesMarksLossesAndRatios) {
  EXPECT_THAT(table_report(eventful_contest()), testing::StartsWith(
                                                    R"(side    library  transport  ranks  prefix
candor  MPI 1    tcp               /p
first   MPI 1    shm, tcp          /p
second  MPI 1    tcp               /p

case       µs per        candor            first     second  ratio  best peer
stream-8   message   0.500 ±10%        4.00  ±0%  12.0  ±0%  8.00x  first
stream-1k  message    1000  ±0%  [shm] 1.00  ±0%  2000  ±0%  2.00x  second
halo       exchange        hung        3.00  ±0%  3.00  ±0%      -

Geometric mean: 4.00x, over 2 of 3 cases
)"));
}

TEST(Table, SaysWhenNothingCouldBeCompared) {
  EXPECT_THAT(table_report(contest_of({{timed({1}), hung_after({}), hung_after({})}})),
              HasSubstr("No case could be compared."));
}

TEST(Json, HasItsVersionAndEverySample) {
  const auto report = nlohmann::json::parse(json_report(eventful_contest()));
  EXPECT_EQ(report.at("format_version"), 1);
  EXPECT_DOUBLE_EQ(report.at("geometric_mean").get<double>(), 4);
  const auto& cases = report.at("cases");
  EXPECT_EQ(cases[0].at("results").at("candor").at("samples").at(1).at("microseconds"), 0.45);
  EXPECT_EQ(cases[1].at("best_peer"), "second");
  EXPECT_EQ(cases[1].at("results").at("first").at("comparable"), false);
  const auto& lost = cases[2].at("results").at("candor");
  EXPECT_EQ(lost.at("loss").at("kind"), "hung");
  EXPECT_EQ(lost.at("samples").size(), 1);
  EXPECT_TRUE(cases[2].at("ratio").is_null());
}

TEST(Json, SurvivesTextThatIsNotUtf8) {
  Contest contest = eventful_contest();
  contest.sides[1].prefix = "/caf\xe9";
  EXPECT_TRUE(nlohmann::json::accept(json_report(contest)));
}

}  // namespace
}  // namespace candor::cli::bench
