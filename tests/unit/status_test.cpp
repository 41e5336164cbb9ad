#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "cli/status/views.h"
#include "connmgr/relatives.h"
#include "tests/unit/made_up_ranks.h"

namespace candor::cli::status {
namespace {

using connmgr::Activity;
using Role = connmgr::Pending::Role;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

Census census_of(connmgr::States states) {
  return {"0123abcd", "app", job_size, std::move(states)};
}

std::string screen(const Census& census) {
  std::string text = job_as_text(census, find_blame(census));
  EXPECT_LE(std::ranges::count(text, '\n'), 30) << text;
  EXPECT_LT(text.size(), 2400) << text;
  return text;
}

TEST(Status, LeadsWithTheRankAtTheEndOfTheLongestChain) {
  Census census = census_of(ring());
  for (const int rank : {10, 4000}) census.states[rank] = rank_that_is(Activity::computing, rank);
  EXPECT_EQ(
      screen(census),
      "Job 0123abcd (app): 4096 ranks on node[000-127]\n\n"
      "Waited for:\n"
      "  rank 4000  node125  pid 14000  outside MPI for 100 s, running  holds up 3989 ranks\n"
      "  rank 10    node000  pid 10010  outside MPI for 100 s, running  holds up 105 ranks\n\n"
      "Ranks that answered:\n"
      "  4094  waiting in MPI  up to 100 s  ranks 0-9,11-3999,4001-4095  receive, tag 7\n"
      "     2  outside MPI     up to 100 s  ranks 10,4000\n");
}

TEST(Status, FitsAScreenWhenEveryRankDiffers) {
  Census census = census_of({});
  for (int rank = 0; rank < job_size; rank += 4) {
    census.states[rank] = rank_that_is(Activity::computing, rank);
    census.states[rank + 1] = receiver(rank + 1, rank, rank);
    census.silent[rank + 2] = {fmt::format("host{}x", rank * 7), {1, "stopped"}, "no answer"};
    census.states[rank + 3] = receiver(rank + 3, rank + 2, rank);
  }
  const std::string text = screen(census);
  EXPECT_THAT(text, HasSubstr("and 2043 more: ranks 10,12,14,"));
  EXPECT_THAT(text, HasSubstr("Not answering:\n  rank 2 "));
  EXPECT_THAT(text, ContainsRegex("2040  waiting in MPI .* other operations\n"));
  const auto json = nlohmann::json::parse(job_as_json(census, find_blame(census)));
  EXPECT_EQ(json["waited_for"].size(), 2048);
  EXPECT_EQ(json["not_answering"].size(), 1024);
  EXPECT_EQ(json["answered"].size(), 3072);
}

TEST(Status, ShowsACycleBesideRanksThatWork) {
  Census census = census_of(all_receive_from([](int rank) { return rank == 70 ? 900 : 70; }));
  census.states[5] = rank_that_is(Activity::computing, 5);
  EXPECT_THAT(screen(census),
              HasSubstr("node[000-127]\n\nWaiting for each other:\n"
                        "  rank 70 waits in MPI for a receive from rank 900, tag 7\n"
                        "  rank 900 waits in MPI for a receive from rank 70, tag 7\n"
                        "  4095 ranks in all wait only for each other: ranks 0-4,6-4095\n"));
}

TEST(Status, BlamesAWildcardOnRanksThatCanStillSend) {
  Census census = census_of(all_receive_from([](int /*rank*/) { return -1; }));
  census.states[1] = rank_that_is(Activity::finalizing, 1);
  census.states[2] = rank_that_is(Activity::computing, 2);
  EXPECT_THAT(screen(census),
              ContainsRegex("Waited for:\n  rank 2 [^\n]* holds up 4094 ranks\n\nRanks"));
}

TEST(Status, FollowsACollectiveThroughEachHostsLeader) {
  Census census = census_of({});
  for (int rank = 0; rank < job_size; ++rank) {
    census.states[rank] =
        rank % 32 == 0 && rank != 64 ? receiver(rank, 64) : rank_that_is(Activity::waiting, rank);
    census.states[rank].shares_memory = true;
  }
  census.states[70] = rank_that_is(Activity::computing, 70);
  EXPECT_THAT(screen(census),
              ContainsRegex("Waited for:\n  rank 70 [^\n]* holds up 4095 ranks\n\nRanks"));
}

TEST(Status, TakesACollectiveForTheWaitRatherThanAStandingReceive) {
  Census census = census_of(ring());
  for (auto& [rank, state] : census.states) {
    state.pending.emplace_back(state.pending[0]).envelope_name = "in MPI_Reduce on MPI_COMM_WORLD";
  }
  EXPECT_THAT(screen(census), HasSubstr("ranks 0-4095  on MPI_COMM_WORLD\n"));
}

TEST(Status, CallsNoCycleThroughARankThatOnlyPolls) {
  Census census = census_of(ring());
  census.states[9].call = "MPI_Test";
  census.states[9].doubt = connmgr::Doubt::only_polls;
  EXPECT_THAT(screen(census),
              HasSubstr("pid 10009  polling MPI_Test for 100 s  holds up 4095 ranks\n\nRanks"));
}

TEST(Status, CanReachEveryRankThoughTheFirstOfEachHostIsStopped) {
  constexpr int hosts = 1100;  // three levels of them
  std::vector<int> host_of_rank;
  for (int rank = 0; rank < 3 * hosts; ++rank) host_of_rank.push_back(rank / 3);
  std::vector<int> unasked{3 * hosts - 2};
  std::set<int> found(unasked.begin(), unasked.end());
  while (!unasked.empty()) {
    const connmgr::Relatives relatives = connmgr::find_relatives(unasked.back(), host_of_rank);
    unasked.pop_back();
    for (const int rank : relatives.known) {
      if (found.insert(rank).second && rank % 3 == 1) unasked.push_back(rank);
    }
  }
  EXPECT_EQ(found.size(), host_of_rank.size());
}

TEST(Status, KeepsWhatAJobSaysFromActingOnTheTerminal) {
  const std::string hostile = "\x1b[2J\n\xc2\x9b\xff";
  Census census = census_of({{0, receiver(0, 0)}, {1, receiver(1, job_size + 5)}});
  census.program = census.states[0].host = census.states[0].pending[0].envelope_name = hostile;
  census.states[0].counters[hostile] = 1;
  census.states[0].connections.push_back({.carrier = hostile});
  census.states[1].activity = static_cast<Activity>(200);
  census.silent[2] = {hostile, {1, hostile}, hostile};
  const std::vector<LocalJob> jobs{{hostile, 0, hostile, {{0, {}}}}};
  for (const std::string& text :
       {screen(census), job_as_json(census, find_blame(census)), rank_as_text(census.states[0]),
        rank_as_json(census.states[0]), jobs_as_text(jobs), jobs_as_json(jobs)}) {
    EXPECT_THAT(text, HasSubstr("[2J"));
    EXPECT_EQ(text.find_first_of("\x1b\x9b\xff"), std::string::npos) << text;
    EXPECT_THAT(text, Not(HasSubstr("[2J\n")));
  }
}

TEST(Status, ShowsAJobOfWhichNoRankAnswers) {
  const Census census{"0123abcd", "app", 0, {}, {{3, {"a", {42, "stopped"}, "no answer in 3 s"}}}};
  EXPECT_THAT(screen(census), StartsWith("Job 0123abcd (app): no rank on this host answers"));
  EXPECT_THAT(screen(census), HasSubstr("rank 3  a  pid 42  stopped; no answer in 3 s\n"));
}

}  // namespace
}  // namespace candor::cli::status
