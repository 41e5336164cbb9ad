// What the doctor makes of a job's hosts and pairs, from made-up findings.
#include "cli/doctor/compare_hosts.h"
#include "cli/doctor/pairs.h"
#include "cli/doctor/text_report.h"
#include "diag/text.h"
#include "tests/cli/support.h"

namespace candor::cli::doctor {
namespace {

using testing::AllOf;

Diagnosis like_hosts(size_t count, size_t rounds) {
  Diagnosis job;
  for (size_t host = 0; host < count; ++host)
    job.hosts.push_back({fmt::format("n{:04}", host), 1, {fact("rdma", "jobs use mlx5_0:1")}});
  for (const Round& round : plan_rounds(count, rounds)) {
    for (const Pair& pair : round) job.pairs.push_back({pair.from, pair.to, "rdma", 1.5, 12000});
  }
  return job;
}

std::string judged(Diagnosis& job) {
  job.findings = judge_pairs(job.hosts, job.pairs);
  return as_text(job);
}

TEST(DoctorRounds, MeetEveryPairOnceAndNoHostTwiceAtATime) {
  for (size_t hosts = 0; hosts <= 19; ++hosts) {
    std::set<std::pair<size_t, size_t>> met;
    for (const Round& round : plan_rounds(hosts, hosts)) {
      std::set<size_t> busy;
      for (const Pair& pair : round) {
        EXPECT_TRUE(pair.from < pair.to && pair.to < hosts);
        EXPECT_TRUE(met.emplace(pair.from, pair.to).second);
        EXPECT_TRUE(busy.insert(pair.from).second && busy.insert(pair.to).second);
      }
    }
    EXPECT_EQ(met.size(), hosts * (hosts - 1) / 2);
  }
}

TEST(DoctorRounds, ASampleLeavesNoHostOut) {
  for (const size_t hosts : {17, 1000, 1001}) {
    std::vector<int> peers(hosts);
    for (const Pair& pair : like_hosts(hosts, 8).pairs) {
      ++peers[pair.from];
      ++peers[pair.to];
    }
    EXPECT_THAT(peers, testing::Each(testing::AnyOf(7, 8)));
  }
}

TEST(DoctorPairs, LikePairsHaveNoFinding) {
  Diagnosis job = like_hosts(4, 4);
  job.pairs[0].latency_us = 2.9;
  EXPECT_THAT(judged(job), ContainsRegex("1 n0000 +\\. +rdma +rdma +rdma\n"));
  EXPECT_THAT(job.findings, IsEmpty());
}

TEST(DoctorPairs, OneSlowHostOfFourIsMarkedAndNamed) {
  Diagnosis job = like_hosts(4, 4);
  for (Pair& pair : job.pairs) {
    if (pair.to == 3) pair.megabytes_per_second = 3000;
  }
  EXPECT_THAT(judged(job), AllOf(ContainsRegex("1 n0000 +\\. +12000 +12000 +3000\\*\n"),
                                 HasSubstr(": 3 pairs, all with n0003"),
                                 HasSubstr("n0001 and n0003: 3000 MB/s where 12000 is typical"),
                                 Not(HasSubstr("1.5*"))));
  EXPECT_EQ(exit_status(job), ExitStatus::success);
}

TEST(DoctorPairs, TcpIsComparedOnlyWithTcp) {
  Diagnosis job = like_hosts(4, 4);
  job.pairs[0] = {job.pairs[0].from, job.pairs[0].to, "tcp", 30, 1000};
  EXPECT_THAT(judged(job), AllOf(HasSubstr("tcp*"), HasSubstr("explain path-failed"),
                                 Not(HasSubstr("typical")), HasSubstr("Verdict: degraded")));
}

TEST(DoctorPairs, AThousandHostsFitOnAScreen) {
  Diagnosis job = like_hosts(1000, 8);
  job.sampled = true;
  for (Pair& pair : job.pairs) {
    if (pair.from < 100) pair.latency_us = 9;
  }
  job.pairs.back().failure = "no answer in time";
  const std::string text = judged(job);
  EXPECT_THAT(text, AllOf(HasSubstr("1000 ranks on n[0000-0999]"),
                          ContainsRegex("rdma +3999 +1.5 to 9.0 +12000 to 12000"),
                          HasSubstr("sample of 4000 of the 499500 pairs"),
                          HasSubstr("no answer in time"), HasSubstr("Verdict: broken")));
  EXPECT_LT(split_lines(text).size(), 25);
}

TEST(DoctorHosts, TheFewThatDifferAreNamed) {
  std::vector<Host> hosts = like_hosts(5, 0).hosts;
  EXPECT_THAT(differences(hosts), IsEmpty());
  for (Host& host : hosts)
    host.checks.push_back(fact("firmware", host.name == "n0000" ? "old" : "new"));
  const Checks found = differences(hosts);
  ASSERT_EQ(found.size(), 1);
  EXPECT_EQ(found[0].text, "differs on n0000");
  EXPECT_THAT(found[0].details, ElementsAre("n[0001-0004]: new", "n0000: old"));
}

TEST(DoctorHosts, AFaultIsToldOnceWithItsHosts) {
  std::vector<Host> hosts = like_hosts(5, 0).hosts;
  for (const size_t host : {1, 2, 4})
    hosts[host].checks = {fault("rdma", {Code::port_down, "", "it is down"}, Level::warning)};
  const Checks found = shared_faults(hosts);
  ASSERT_EQ(found.size(), 1);
  EXPECT_THAT(found[0].details, ElementsAre("where: n[0001-0002,0004]"));
}

}  // namespace
}  // namespace candor::cli::doctor
