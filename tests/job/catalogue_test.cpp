// Reads the results of the other suites, which ctest runs first.
#include "diag/catalogue.h"

#include <fmt/format.h>

#include <fstream>
#include <nlohmann/json.hpp>
#include <set>

#include "tests/job/job.h"

namespace candor {
namespace {

TEST(Catalogue, EveryCodeIsProvokedByATestThatPassed) {
  std::set<std::string> examined;
  for (const char* results : {"jobs_tcp", "jobs_simulated"}) {
    std::ifstream file(fmt::format(BUILD_DIR "/tests/{}.json", results));
    const auto document = nlohmann::json::parse(file);
    for (const auto& suite : document.at("testsuites")) {
      for (const auto& test : suite.at("testsuite")) {
        for (const auto& property : test.items()) {
          if (!test.contains("failures")) examined.insert(property.key());
        }
      }
    }
  }
  for (const CatalogueEntry& entry : catalogue()) {
    EXPECT_TRUE(examined.contains(fmt::format("error[{}]", entry.name)) ||
                examined.contains(fmt::format("warning[{}]", entry.name)))
        << "no test on the host provokes " << entry.name;
  }
}

}  // namespace
}  // namespace candor
