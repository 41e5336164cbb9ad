// Runs whole MPI jobs on the install, and looks at what they print.
//
// Suites named Host* run on the host, Guest* under scripts/guest, and TwoGuests* between two. The
// others run on the host as tcp/*, and in a guest as verbs/*.
#pragma once

#include <gmock/gmock.h>

#include <filesystem>

#include "cli/spawn.h"

namespace candor {

using cli::Environment;
using cli::Words;

inline const std::string bin = INSTALL_PREFIX "/bin/";

struct Outcome {
  bool succeeded = false;
  std::string output;
  uint64_t rdma_packets = 0;
  uint64_t rdma_sends = 0;  // as opposed to reads

  // The lines that contain both.
  Words lines(const std::string& text, const std::string& more = "") const;
  // The least of the numbers that follow `label`.
  uint64_t number_after(const std::string& label) const;
  // The first line of each report, up to its code. catalogue_test.cpp counts these as provoked.
  Words reports() const;
};

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

Outcome run(const Words& command, const Environment& environment = {});

struct Job {
  Words scenario;
  int ranks = 2;
  Environment environment;  // on top of every rank's being on the network
  Words wrapper;            // between mpiexec and the program
  Words around;             // before mpiexec
};

Outcome run(const Job& job);

// Whether the scenario passed, with exactly these reports.
testing::AssertionResult passed(const Outcome& outcome, const Words& reports = {});

// The job failed with this one report.
void expect_error(const Outcome& outcome, const std::string& code, const std::string& fact);

// A wrapper that runs `script` in a shell before each rank.
Words before_each_rank(const std::string& script);
// A wrapper. Root ignores the limit unless it gives up the capability.
Words memlock(const std::string& soft_and_hard);
// Fails the test if the script does.
void shell(const std::string& script);

class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ~ScratchFolder();

  std::string path;
};

// Forces its link, and on verbs fails if no RDMA packet moved.
class OnLink : public testing::TestWithParam<const char*> {
 protected:
  static bool on_verbs() { return GetParam() == std::string("verbs"); }
  static Outcome launch(Job job);
};

Outcome run_on(const std::string& link, Job job);

#define RUN_ON_BOTH_LINKS(Suite)                                \
  INSTANTIATE_TEST_SUITE_P(tcp, Suite, testing::Values("tcp")); \
  INSTANTIATE_TEST_SUITE_P(verbs, Suite, testing::Values("verbs"))

}  // namespace candor
