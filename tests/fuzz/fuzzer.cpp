// The entry points for libFuzzer. FUZZ_TARGET names the target, and the last argument its corpus.
#include <filesystem>
#include <fstream>

#include "tests/fuzz/targets.h"

namespace {

const candor::fuzz::Target& chosen() {
  static const auto& target = *candor::fuzz::targets.at(std::getenv("FUZZ_TARGET"));
  return target;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] int LLVMFuzzerInitialize(int* count, char*** arguments) {
  const std::filesystem::path corpus = (*arguments)[*count - 1];
  int number = 0;
  for (const std::string& seed : chosen().seeds()) {
    if (is_directory(corpus)) std::ofstream(corpus / ("seed-" + std::to_string(++number))) << seed;
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, size_t size) {
  chosen().run({bytes, size});
  return 0;
}
// NOLINTEND(readability-identifier-naming)
