// candor doctor on this host. No adapter is allowed, so that these hold on a host that has one.
#include "diag/settings.h"
#include "tests/cli/installed_command.h"

namespace candor::cli {
namespace {

using testing::AllOf;
using testing::EndsWith;

class Doctor : public InstalledCommand {
 protected:
  std::string doctor(Environment environment, Words options = {}) const {
    environment.insert({{"CANDOR_DEVICE", "none"}, {"LD_LIBRARY_PATH", FAKE_LIBFABRIC}});
    options.insert(options.begin(), "doctor");
    return candor(options, environment);
  }
};

TEST_F(Doctor, AHostThatIsMeantForTcpIsHealthy) {
  EXPECT_THAT(doctor({{"CANDOR_LINK", "tcp"}}),
              AllOf(ContainsRegex("ok +loopback +TCP: 256 KiB sent, intact\n"),
                    HasSubstr("CANDOR_LINK is from the environment"),
                    EndsWith("Verdict: healthy. Nothing needs fixing.\nexited with status 0")));
}

TEST_F(Doctor, NoRdmaIsAsBadAsTheSettingsMakeIt) {
  EXPECT_THAT(doctor({}), ContainsRegex("warning +rdma .*fix: .*more: candor explain no-rdma"
                                        ".*Verdict: degraded.*status 1$"));
  EXPECT_THAT(doctor({{"CANDOR_LINK", "verbs"}}),
              ContainsRegex("error +rdma .*Verdict: broken.*status 1$"));
  EXPECT_THAT(doctor({{"CANDOR_MUTE", "no-rdma"}}),
              ContainsRegex("note +rdma [^\n]*.muted.\n.*status 0$"));
}

TEST_F(Doctor, FindsSettingsThatWouldStopAJob) {
  make_file("etc/candor.conf", "CANDOR_LINK=fa\033st\nCANDOR_PKYE=1\n");
  EXPECT_THAT(
      doctor({{"CANDOR_IFACE", "absent0"}, {"CANDOR_PORT_RANGE", "5000:5001"}}, {"--ranks", "4"}),
      AllOf(ContainsRegex("error +setting +CANDOR_LINK is 'fa.x1bst'[^\n]*\n[^\n]*candor.conf:1"),
            ContainsRegex("warning +setting [^\n]*nearest name is CANDOR_PKEY"),
            ContainsRegex("error +interfaces +CANDOR_IFACE leaves no"),
            ContainsRegex("error +listening [^\n]*2 ports for 4 ranks"), Not(HasSubstr("\033")),
            EndsWith("status 1")));
}

TEST_F(Doctor, JsonHasEveryCheckAndTheVerdict) {
  const auto found = json({"doctor"}, {{"CANDOR_DEVICE", "none"}, {"SLURM_JOB_ID", "47"}});
  EXPECT_EQ(found["verdict"], "degraded");
  EXPECT_EQ(found["job"], "47");
  EXPECT_EQ(found["version"], CANDOR_VERSION);
  std::map<std::string, nlohmann::json> checks;
  for (const auto& check : found["hosts"][0]["checks"]) checks[check["name"]] = check;
  for (const char* name : {"install", "system", "settings", "interfaces", "listening", "libibverbs",
                           "kernel stack", "memlock", "memory watch", "loopback", "libfabric"})
    EXPECT_TRUE(checks.contains(name)) << name;
  EXPECT_EQ(checks["rdma"]["code"], "no-rdma");
}

TEST_F(Doctor, ListsLibfabricsProvidersAndSuggestsTheOfiLink) {
  const std::string output = doctor({});
  EXPECT_THAT(output, ContainsRegex("libfabric +1.17 offers efa, tcp\n +it may drive an adapter"));
  EXPECT_THAT(output, HasSubstr("set CANDOR_LINK=ofi"));
}

TEST_F(Doctor, OutlivesALibraryThatDiesOrHangs) {
  EXPECT_THAT(doctor({{"FAKE_LIBFABRIC", "dies"}}),
              AllOf(ContainsRegex("libfabric +the check was killed"),
                    HasSubstr("provider \\x1b[31mupset"), HasSubstr("Verdict: degraded")));
  EXPECT_THAT(doctor({{"FAKE_LIBFABRIC", "hangs"}}, {"--timeout", "1"}),
              ContainsRegex("libfabric +the check made no progress in 1 s.*Verdict: "));
}

TEST_F(Doctor, SaysWhatItNeedsToCheckAJob) {
  const Environment launched{{"PMI_SIZE", "2"}, {"CANDOR_LINK", "tcp"}};
  EXPECT_THAT(doctor(launched), ContainsRegex("doctor-job.*--alone.*status 2$"));
  EXPECT_THAT(doctor(launched, {"--alone"}), EndsWith("status 0"));
}

TEST_F(Doctor, NamesBadArguments) {
  EXPECT_THAT(doctor({}, {"--ranks", "0"}), ContainsRegex("--ranks.*status 2$"));
  EXPECT_THAT(doctor({}, {"--binary", "absent"}), ContainsRegex("cannot find 'absent'.*status 2$"));
  EXPECT_THAT(doctor({}, {"--binary", at("bin")}), HasSubstr("is not a file"));
  EXPECT_THAT(doctor({}, {"--binary", make_script("run.sh")}), HasSubstr("not a compiled program"));
}

}  // namespace
}  // namespace candor::cli
