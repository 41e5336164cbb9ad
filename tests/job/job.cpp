#include "tests/job/job.h"

#include <fstream>
#include <set>
#include <sstream>

#include "cli/process.h"

namespace candor {
namespace {

uint64_t counter(const std::string& name) {
  uint64_t value = 0;
  std::ifstream("/sys/class/infiniband/rxe0/ports/1/hw_counters/" + name) >> value;
  return value;
}

}  // namespace

Words Outcome::lines(const std::string& text, const std::string& more) const {
  Words found;
  std::istringstream stream(output);
  for (std::string line; std::getline(stream, line);) {
    if (line.find(text) != std::string::npos && line.find(more) != std::string::npos)
      found.push_back(line);
  }
  return found;
}

uint64_t Outcome::number_after(const std::string& label) const {
  std::set<uint64_t> numbers;
  for (const std::string& line : lines(label)) {
    numbers.insert(std::stoull(line.substr(line.find(label) + label.size())));
  }
  return numbers.empty() ? 0 : *numbers.begin();
}

Words Outcome::reports() const {
  Words found;
  for (const std::string& line : lines("]: ")) {
    if (line.starts_with("candor: ")) found.push_back(line.substr(8, line.find(']') - 7));
  }
  for (const std::string& report : found) testing::Test::RecordProperty(report, "examined");
  return found;
}

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
  return stream << outcome.output;
}

Outcome run(const Words& command, const Environment& environment) {
  // Otherwise the kernel answers from a copy that can be 10 ms old.
  if (const auto* lifespan = "/sys/class/infiniband/rxe0/ports/1/hw_counters/lifespan";
      counter("lifespan") != 0)
    std::ofstream(lifespan) << 0;
  const uint64_t packets = counter("sent_pkts");
  const uint64_t sends = counter("rdma_sends");
  Outcome outcome;
  const auto ending =
      cli::supervise({command, environment}, cli::Seconds(180), [&](std::string_view line) {
        outcome.output.append(line).push_back('\n');
        return false;
      });
  outcome.succeeded = ending && ending->kind == cli::Ending::Kind::succeeded;
  outcome.output += ending ? ending->description : ending.error();
  outcome.rdma_packets = counter("sent_pkts") - packets;
  outcome.rdma_sends = counter("rdma_sends") - sends;
  EXPECT_TRUE(ending && ending->kind != cli::Ending::Kind::timed_out) << outcome;
  return outcome;
}

Outcome run(const Job& job) {
  Words command = job.around;
  command.insert(command.end(), {bin + "mpiexec", "-n", std::to_string(job.ranks)});
  command.insert(command.end(), job.wrapper.begin(), job.wrapper.end());
  command.push_back(SCENARIOS);
  command.insert(command.end(), job.scenario.begin(), job.scenario.end());
  Environment environment = job.environment;
  if (!environment.contains("MPIR_CVAR_NUM_CLIQUES")) environment.emplace("MPIR_CVAR_NOLOCAL", "1");
  return run(command, environment);
}

testing::AssertionResult passed(const Outcome& outcome, const Words& reports) {
  if (outcome.succeeded && outcome.lines("scenario passed").size() == 1 &&
      outcome.reports() == reports)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << "the job printed:\n" << outcome;
}

void expect_error(const Outcome& outcome, const std::string& code, const std::string& fact) {
  EXPECT_FALSE(outcome.succeeded);
  EXPECT_THAT(outcome.reports(), testing::ElementsAre("error[" + code + "]")) << outcome;
  EXPECT_EQ(outcome.lines("error[").size(), 1);
  EXPECT_THAT(outcome.output, testing::HasSubstr(fact));
}

Words before_each_rank(const std::string& script) {
  return {"sh", "-c", script + R"(; exec "$@")", "sh"};
}

Words memlock(const std::string& soft_and_hard) {
  return {"prlimit", "--memlock=" + soft_and_hard, "setpriv", "--bounding-set=-ipc_lock",
          "--inh-caps=-ipc_lock"};
}

void shell(const std::string& script) {
  const Outcome outcome = run(Words{"sh", "-ec", script});
  EXPECT_TRUE(outcome.succeeded) << outcome;
}

ScratchFolder::ScratchFolder() : path(testing::TempDir() + "candor-XXXXXX") {
  EXPECT_NE(mkdtemp(path.data()), nullptr);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
}

Outcome run_on(const std::string& link, Job job) {
  job.environment.emplace("CANDOR_LINK", link);
  Outcome outcome = run(job);
  EXPECT_EQ(outcome.rdma_packets > 0, link == "verbs") << outcome;
  return outcome;
}

Outcome OnLink::launch(Job job) { return run_on(GetParam(), std::move(job)); }

}  // namespace candor
