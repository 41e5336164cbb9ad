// Whole jobs on libfabric: its tcp provider on the host, and its verbs provider in the guest.
#include "tests/job/job.h"

namespace candor {
namespace {

using testing::HasSubstr;

Outcome on_ofi(const std::string& provider, Job job) {
  job.environment.insert({{"CANDOR_LINK", "ofi"},
                          {"CANDOR_LOG", "trace"},
                          {"FI_PROVIDER", provider},
                          {"FI_TCP_IFACE", "lo"},
                          {"FI_UNIVERSE_SIZE", "16"}});
  return run(job);
}

void expect_to_pass(const std::string& provider, const Job& job) {
  const Outcome outcome = on_ofi(provider, job);
  EXPECT_TRUE(passed(outcome)) << job.scenario.front();
  EXPECT_THAT(outcome.output, HasSubstr("over ofi: " + provider));
  EXPECT_EQ(outcome.rdma_packets > 0, provider == "verbs");
}

TEST(HostOfi, CarriesEveryKindOfTraffic) {
  const ScratchFolder folder;
  for (const Job& job :
       {Job{{"sizes"}}, Job{{"strided"}}, Job{{"long_blocks"}}, Job{{"threads"}},
        Job{{"last_word"}}, Job{{"all_at_once"}, 5}, Job{{"puts_and_gets", "1500000"}, 3},
        Job{{"soak", "bytes_read=20000000"}, 3}, Job{{"burst_then_compute", folder.path}}}) {
    expect_to_pass("tcp", job);
  }
}

TEST(GuestOfi, CarriesMessagesPutsAndGets) {
  expect_to_pass("verbs", {{"there_and_back"}});
  expect_to_pass("verbs", {{"puts_and_gets", "300000"}});
}

TEST(HostOfi, NamesARankThatDies) {
  expect_error(on_ofi("tcp", {{"awaited_rank_dies", "unnoticed"}}), "peer-died",
               "rank 1 ended without");
}

TEST(HostOfi, IsWhatTheDoctorChecks) {
  const auto doctor = [](const char* provider) {
    return run(Words{bin + "candor", "doctor"}, {{"CANDOR_LINK", "ofi"}, {"FI_PROVIDER", provider}})
        .output;
  };
  EXPECT_THAT(doctor("tcp"),
              testing::AllOf(HasSubstr("jobs use tcp"), HasSubstr("Verdict: healthy")));
  EXPECT_THAT(doctor("nonesuch"), HasSubstr("Verdict: broken"));
}

TEST(HostOfi, NeverFallsBack) {
  expect_error(on_ofi("nonesuch", {{"ring"}}), "no-rdma",
               "libfabric has no provider here with reliable messages and RMA; CANDOR_LINK=ofi "
               "rules out TCP");
  const Words wrapper = before_each_rank("[ $PMI_RANK = 1 ] && unset CANDOR_LINK");
  expect_error(on_ofi("tcp", {{"ring"}, 2, {}, wrapper}), "config-mismatch",
               "CANDOR_LINK=auto and others CANDOR_LINK=ofi");
}

TEST(HostOfi, IsLoadedOnlyOnRequest) {
  const auto loads = [](const Outcome& outcome) {
    return !outcome.lines("file=libfabric").empty();
  };
  EXPECT_FALSE(loads(run(Job{{"ring"}, 2, {}, {"env", "LD_DEBUG=files"}})));
  EXPECT_TRUE(loads(on_ofi("tcp", {{"ring"}, 2, {}, {"env", "LD_DEBUG=files"}})));
}

}  // namespace
}  // namespace candor
