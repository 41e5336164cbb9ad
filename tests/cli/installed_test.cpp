// The installed command, with Candor's real MPI and the distribution's.
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "cli/bench/cases.h"
#include "cli/process.h"
#include "tests/cli/support.h"

namespace candor::cli {
namespace {

using InstalledBench = InFolder;

// The largest messages would only take time. The peer is this install again, as others may hang.
void expect_every_case_intact(const fs::path& script, const fs::path& saved,
                              const char* transport) {
  Words cases;
  for (const auto& each : bench::wide_cases()) {
    if (each.bytes <= 4 << 20) cases.push_back(each.name);
  }
  const auto ran = output_of({{script, INSTALL_PREFIX "/bin/candor", "bench", "--wide", "--cases",
                               fmt::to_string(fmt::join(cases, ",")), "--against", INSTALL_PREFIX,
                               "--rounds", "1", "--seconds", "0.01", "--save", saved},
                              {}},
                             Seconds(500));
  ASSERT_TRUE(ran) << ran.error();
  const auto report = nlohmann::json::parse(read_file(saved).value());
  ASSERT_EQ(report.at("cases").size(), cases.size());
  EXPECT_GT(report.at("sides").at(0).at("footprints").at(0).at("resident_kib"), 0);
  for (const auto& each : report.at("cases")) {
    const auto& sample = each.at("results").at("candor").at("samples").at(0);
    EXPECT_EQ(sample.at("transport"), transport) << each.at("name");
    EXPECT_EQ(sample.at("wrong_words"), 0) << each.at("name");
  }
}

TEST_F(InstalledBench, CandorCarriesEveryCaseIntactOverTcp) {
  expect_every_case_intact(make_script("run", R"("$@" --link tcp)"), at("saved"), "tcp");
}

TEST_F(InstalledBench, CandorCarriesEveryCaseIntactOnSimulatedAdapters) {
  const auto script =
      make_script("run", SIMULATE R"( infiniband "$@" --link verbs --hosts node1,node2)");
  expect_every_case_intact(script, at("saved"), "rdma");
}

TEST_F(InstalledBench, ComparesCandorWithTheDistributionsMpi) {
  const auto ran = output_of({{INSTALL_PREFIX "/bin/candor", "bench", "--link", "tcp", "--rounds",
                               "1", "--seconds", "0.02"},
                              {}},
                             Seconds(500));
  ASSERT_TRUE(ran) << ran.error();
  EXPECT_THAT(*ran, ContainsRegex("ch4:candor.*Geometric mean: .* over 13 of 13 cases"));
}

}  // namespace
}  // namespace candor::cli
