#include "netmod/status/stall_search.h"

#include <gmock/gmock.h>

#include "tests/unit/made_up_ranks.h"

namespace candor {
namespace {

using connmgr::Activity;
using connmgr::States;
using Role = connmgr::Pending::Role;
using testing::ElementsAre;
using testing::EndsWith;
using testing::IsEmpty;
using testing::StartsWith;

struct Searches {
  std::vector<Stall> stalls;
  size_t calls = 0;
};

// Every rank searches, as in a job. One that is not in `states` does not answer.
Searches search(const States& states, double elapsed = 0) {
  Searches searches;
  for (const auto& [rank, own] : states) {
    StallSearch search(own, 60);
    while (const auto asked = search.next_to_ask()) {
      ++searches.calls;
      states.contains(*asked) ? search.hear(states.at(*asked), elapsed) : search.abandon();
    }
    if (!search.is_abandoned()) searches.stalls.push_back(search.describe());
  }
  return searches;
}

TEST(StallSearch, FindsARingOnceWithFewCallsAndLeadsWithTheNearMiss) {
  States states = ring();
  states[3000].pending.push_back(message(Role::unmatched, 9, 9));
  states[3000].pending.push_back(message(Role::unmatched, 3001, 8));
  const auto [stalls, calls] = search(states);
  ASSERT_EQ(stalls.size(), 1);
  EXPECT_LT(calls, 16 * job_size);
  EXPECT_EQ(stalls[0].ranks.size(), job_size);
  EXPECT_THAT(
      stalls[0].failure.checked,
      StartsWith("rank 3000 waits in MPI for a receive from rank 3001, tag 7; near miss: an "
                 "unmatched message from rank 3001, tag 8\nrank 3001 waits"));
  EXPECT_THAT(stalls[0].failure.checked, EndsWith("\nand so on through 4092 more ranks"));
}

TEST(StallSearch, LeavesOutThoseThatWaitForTheCycleAndThoseThatWork) {
  States states = all_receive_from([](int rank) { return rank == 70 ? 900 : 70; });
  states[5] = rank_that_is(Activity::computing, 5);
  const auto [stalls, calls] = search(states);
  ASSERT_THAT(stalls, testing::Not(IsEmpty()));
  for (const Stall& stall : stalls) {
    EXPECT_THAT(stall.ranks, ElementsAre(70, 900));
    EXPECT_THAT(stall.hosts, ElementsAre("node002", "node028"));
    EXPECT_EQ(stall.failure.cause, stalls[0].failure.cause) << "so that the reports merge";
  }
}

TEST(StallSearch, FindsNothingIfOneRankOfTheRingMayYetAct) {
  const std::function<void(States&)> changes[] = {
      [](States& states) { states[2000] = rank_that_is(Activity::computing, 2000); },
      [](States& states) { states[2000].blocked_seconds = 59; },
      [](States& states) { states[2000].has_traffic = true; },
      [](States& states) { states.erase(2000); },
  };
  for (const auto& change : changes) {
    States states = ring();
    change(states);
    EXPECT_THAT(search(states).stalls, IsEmpty());
  }
}

TEST(StallSearch, DistrustsAnswersThatDoNotOverlapInTime) {
  EXPECT_THAT(search(ring(), 90).stalls, IsEmpty());
}

TEST(StallSearch, AsksEveryRankThatAWildcardCouldMatch) {
  States states = all_receive_from([](int rank) { return rank == 0 ? -1 : 0; });
  EXPECT_EQ(search(states).stalls.size(), 1);
  states[job_size - 1] = rank_that_is(Activity::computing, job_size - 1);
  EXPECT_THAT(search(states).stalls, IsEmpty());
}

TEST(StallSearch, AsksHostMatesSinceSharedMemoryHidesWaits) {
  States states{
      {0, receiver(0, 1)}, {1, receiver(1, 0)}, {2, rank_that_is(Activity::computing, 2)}};
  EXPECT_EQ(search(states).stalls.size(), 1);
  states[1].may_wait_for = {1, 2};
  EXPECT_THAT(search(states).stalls, IsEmpty());
}

TEST(StallSearch, EndsAtARankThatHasFinished) {
  States states = ring();
  states[77] = rank_that_is(Activity::finalizing, 77);
  const auto [stalls, calls] = search(states);
  ASSERT_THAT(stalls, testing::Not(IsEmpty()));
  for (const Stall& stall : stalls) {
    EXPECT_EQ(stall.failure.checked,
              "rank 76 waits in MPI for a receive from rank 77, tag 7\nrank 77 is in MPI_Finalize");
  }
}

TEST(StallSearch, FindsNothingAmongRanksThatHaveAllFinished) {
  EXPECT_THAT(search({{0, rank_that_is(Activity::finalizing, 0)}}).stalls, IsEmpty());
}

}  // namespace
}  // namespace candor
