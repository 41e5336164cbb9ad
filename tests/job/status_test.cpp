// `candor status` on running jobs. Their own ranks run it, in network namespaces that hide every
// other job on the machine.
#include <nlohmann/json.hpp>

#include "cli/files.h"
#include "tests/job/script.h"

namespace candor {
namespace {

using nlohmann::json;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

const std::string one_host = R"({"hosts": [{"names": ["a"], "devices": []}]})";

class SimulatedStatus : public testing::Test {
 protected:
  // A shell command that keeps the output and the exit status under `name`.
  std::string status(const std::string& name, const std::string& arguments = "",
                     const std::string& command = bin + "candor") const {
    return fmt::format("{0} status {1} >{2}/{3} 2>&1; echo $? >{2}/{3}.exit; ", command, arguments,
                       folder_.path, name);
  }

  // Repeats it until its output shows that the job has got as far as the test needs.
  std::string status_once(const std::string& pattern, const std::string& name,
                          const std::string& arguments = "") const {
    return fmt::format(
        "for try in $(seq 50); do {} grep -qE '{}' {}/{} && break; sleep 0.3; done; ",
        status(name, arguments), pattern, folder_.path, name);
  }

  std::string output(const std::string& name, int exit_status = 0) const {
    std::string text = cli::read_file(folder_.path + "/" + name).value_or("");
    EXPECT_EQ(cli::read_file(folder_.path + "/" + name + ".exit"), fmt::format("{}\n", exit_status))
        << text;
    EXPECT_THAT(text, Not(ContainsRegex("[ \",:][0-9a-f]{13}"))) << "that could be a token";
    return text;
  }

  ScratchFolder folder_;
};

TEST_F(SimulatedStatus, LeadsWithTheRankThatAllWaitForAndShowsAnyRank) {
  const std::string look = status_once("outside MPI.*holds up 3", "job") +
                           status("json", "--json") + status("rank", "--rank 0") +
                           status("rank-json", "-r 0 --json") + status("self", "-r 3") +
                           status("no-rank", "-r 010") + "echo $PPID >" + folder_.path + "/pid";
  ASSERT_TRUE(passed(simulate(
      hosts_a_and_b,
      script({"recv 1 1 1000000, irecv 2 4, recv 3 7, waitall, recv 1 2 5, recv 2 3 6, send 1 9",
              "send 0 1 1000000, send 0 2 5, recv 0 9, send 3 6", "send 0 3 6, recv 3 8, send 0 4",
              "irecv 1 6, run " + look + ", send 0 7, send 2 8, waitall"}))));
  const int pid = std::stoi(cli::read_file(folder_.path + "/pid").value());

  EXPECT_THAT(output("job"),
              ContainsRegex(fmt::format(
                  "^Job [0-9a-f]{{8}} \\(scenarios\\): 4 ranks on a,b\n\nWaited for:\n"
                  "  rank 3  b  pid {}  outside MPI for [0-9.]+ s, sleeping  holds up 3 ranks\n",
                  pid)));
  const json job = json::parse(output("json"));
  EXPECT_EQ(job["waited_for"], json::parse(R"([{"rank": 3, "holds_up": 3}])"));
  EXPECT_EQ(job["answered"][0]["call"], "MPI_Recv");
  EXPECT_EQ(job["answered"][3]["pid"], pid);
  EXPECT_EQ(job["answered"][0]["waits_for"], json({2, 3}));

  for (const char* line : {"network +receive from rank 3, tag 7, MPI_COMM_WORLD\n",
                           "shared memory +receive from rank 2, tag 4, MPI_COMM_WORLD\n",
                           "network +unmatched message of 5 bytes from rank 1, tag 2,",
                           "shared memory +unmatched message of 6 bytes from rank 2, tag 3,",
                           " 1 +verbs +1 time ", "bytes_read +1000000\n"}) {
    EXPECT_THAT(output("rank"), ContainsRegex(line));
  }
  const json rank = json::parse(output("rank-json"));
  EXPECT_GT(rank["registered_bytes"], 0);
  EXPECT_GT(rank["connections"][0]["credit"], 0);
  EXPECT_THAT(output("self"), ContainsRegex("shared memory +receive from rank 1, tag 6,"));
  EXPECT_THAT(output("no-rank", 2), HasSubstr("there is no rank 10; this job's ranks are 0 to 3"));
}

// Rank 1 is the first of its host, so rank 3 has to stand in for it.
TEST_F(SimulatedStatus, FindsAStoppedRankOnAnyHost) {
  const std::string look = status_once("stopped.*holds up 3", "near", "--timeout 0.5") +
                           "on-host a '" + status("far", "--timeout 1") + "'; kill -CONT $PPID";
  ASSERT_TRUE(passed(
      simulate(hosts_a_and_b,
               script({"barrier", "run (" + look + ") &, stop, barrier", "barrier", "barrier"}))));
  for (const char* name : {"near", "far"}) {
    EXPECT_THAT(
        output(name, 1),
        ContainsRegex("Waited for:\n  rank 1  b  pid [0-9]+  stopped; no "
                      "answer in [0-9.]+ s  holds up 3 ranks\n\nNot answering:\n  rank 1  b "));
  }
}

TEST_F(SimulatedStatus, ChoosesAmongJobsOnOneHostAndShowsADeadlock) {
  const std::string hung = fmt::format(
      "env -u PMI_FD -u PMI_RANK -u PMI_SIZE CANDOR_STALL_SECONDS=0 {}mpiexec -launcher fork -n 2 "
      "{} "
      "script \"$(printf 'ssend 1 5\\nrecv 0 6')\" >/dev/null 2>&1 & other=$!; ",
      bin, SCENARIOS);
  const std::string look =
      hung + status_once("near miss", "by-launcher", "$other") + status("several") +
      status("list", "--list --json") + status("by-rank", "$PPID") + status("unknown", "nonsense") +
      status("by-id", "$(cut -c5-10 " + folder_.path + "/by-rank | head -1)") + "kill $other; wait";
  ASSERT_TRUE(passed(simulate(one_host, script({"run " + look}))));
  EXPECT_THAT(output("by-launcher"),
              HasSubstr("2 ranks on a\n\nWaiting for each other:\n"
                        "  rank 0 waits in MPI_Ssend for a send to rank 1, tag 5, MPI_COMM_WORLD\n"
                        "  rank 1 waits in MPI_Recv for a receive from rank 0, tag 6, "
                        "MPI_COMM_WORLD; near miss: "));
  EXPECT_THAT(output("several", 2), HasSubstr("there are 2 jobs; choose one"));
  EXPECT_THAT(output("several", 2), ContainsRegex("scenarios +[0-9]+  ranks 0-1\n"));
  EXPECT_EQ(json::parse(output("list"))["jobs"].size(), 2);
  EXPECT_THAT(output("by-rank"), HasSubstr("1 rank on a\n"));
  EXPECT_THAT(output("by-id"), HasSubstr("1 rank on a\n"));
  EXPECT_THAT(output("unknown", 2), HasSubstr("'nonsense' is neither the id of a listed job"));
}

TEST_F(SimulatedStatus, SaysWhereToRunItIfThereIsNoJob) {
  const Outcome outcome =
      run(Words{"unshare", "--map-root-user", "--net", "sh", "-c", status("none")});
  ASSERT_TRUE(outcome.succeeded) << outcome;
  EXPECT_THAT(output("none", 2), HasSubstr("no job of yours has a rank on this host; run this on"));
}

// Only root can be two users, and the guest always has it.
using GuestStatus = SimulatedStatus;

TEST_F(GuestStatus, IsOpenToTheOwnerAndRootAlone) {
  namespace fs = std::filesystem;
  const std::string copy = folder_.path + "/candor";
  fs::copy_file(bin + "candor", copy);
  fs::permissions(folder_.path, fs::perms::others_exec, fs::perm_options::add);
  const std::string stranger = "setpriv --reuid 65534 --regid 65534 --clear-groups ";
  // As root of a namespace it skips its own check, so that only the rank's is left.
  Job job = script({"run " + status("owner") + status("stranger", "", stranger + copy) +
                    status("disguised", "", stranger + "unshare --map-root-user " + copy)});
  job.around = {"unshare", "--net", "sh", "-c", "ip link set lo up && exec \"$@\"", "sh"};
  ASSERT_TRUE(passed(run(job)));
  EXPECT_THAT(output("owner"), HasSubstr("1 rank on "));
  EXPECT_THAT(output("stranger", 2), HasSubstr("only its owner or root can query"));
  EXPECT_THAT(output("disguised", 1), HasSubstr("no rank on this host answers"));
}

}  // namespace
}  // namespace candor
