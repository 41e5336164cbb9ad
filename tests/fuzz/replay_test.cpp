// Runs each target on its seeds, and on the inputs with which the fuzzer has made it fail.
#include <gtest/gtest.h>

#include "cli/files.h"
#include "tests/fuzz/targets.h"

namespace candor::fuzz {
namespace {

TEST(Fuzz, SeedsDoNotCrash) {
  for (const auto& [name, target] : targets) {
    ASSERT_FALSE(target->seeds().empty()) << name;
    for (const std::string& seed : target->seeds()) target->run(seed);
  }
}

// A finding's name starts with its target's.
TEST(Fuzz, FindingsNoLongerCrash) {
  const auto findings = cli::list_folder(CHECKOUT "/tests/fuzz/findings");
  ASSERT_FALSE(findings.empty());
  for (const auto& file : findings) {
    const std::string name = file.filename();
    std::printf("%s\n", name.c_str());
    targets.at(name.substr(0, name.find('-')))->run(cli::read_file(file).value());
  }
}

}  // namespace
}  // namespace candor::fuzz
