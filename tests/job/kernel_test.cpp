// Faults of addresses and devices that a real kernel can show on one host.
#include "tests/job/job.h"

namespace candor {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

Job exchange_under(Words wrapper, Environment environment = {}) {
  return {{"exchange", "200000"}, 2, std::move(environment), std::move(wrapper)};
}

Words with_own_mounts(const std::string& script) {
  Words words = before_each_rank(script);
  words.insert(words.begin(), {"unshare", "--mount"});
  return words;
}

TEST(GuestKernel, TheLayerThatIsMissingIsNamed) {
  const std::map<std::string, std::string> causes{
      {"mount -t tmpfs none /dev/infiniband", "has no device node in /dev/infiniband"},
      {"mount -t tmpfs none /etc/libibverbs.d", "libibverbs has no provider for it"},
      {"mount --bind -o nodev /dev/infiniband /dev/infiniband", "Permission denied"}};
  for (const auto& [script, cause] : causes) {
    const Outcome outcome = run(exchange_under(with_own_mounts(script)));
    EXPECT_TRUE(passed(outcome, {"warning[no-rdma]"}));
    EXPECT_THAT(outcome.output, HasSubstr(cause));
  }
}

TEST(GuestKernel, APortThatIsDownIsNamedOnlyIfNoneIsLeft) {
  shell("ip link add unplugged type dummy; rdma link add rxe1 type rxe netdev unplugged");
  const Outcome spare = run_on("verbs", exchange_under({}, {{"CANDOR_DEVICE", "rxe1,rxe0"}}));
  const Outcome alone = run(exchange_under({}, {{"CANDOR_DEVICE", "rxe1"}}));
  shell("rdma link delete rxe1; ip link delete unplugged");
  EXPECT_TRUE(passed(spare));
  EXPECT_TRUE(passed(alone, {"warning[port-down]"}));
  EXPECT_THAT(alone.output, HasSubstr("rxe1:1 is down"));
}

TEST(GuestKernel, ARefusedReadIsOneReportWithBothHalvesAndIsRedone) {
  const Outcome outcome =
      run_on("verbs", exchange_under({"env", "LD_PRELOAD=" BUILD_DIR "/tests/sweep/libsweep.so"},
                                     {{"SWEEP_RANK", "1"}, {"SWEEP_CALL", "large_read_key:1"}}));
  EXPECT_TRUE(passed(outcome, {"warning[remote-access]"}));
  EXPECT_THAT(outcome.output, ContainsRegex("step: +a read of 0x[0-9a-f]+\\+200000 .*status 10"));
  EXPECT_THAT(outcome.output, ContainsRegex("found: +at rank 0, key 0x[0-9a-f]+ is live"));
}

TEST(GuestKernel, AFullRdmaCgroupIsNamed) {
  const ScratchFolder groups;
  const std::string in_groups = "cd " + groups.path + "; ";
  shell("mount -t cgroup2 none " + groups.path + "; " + in_groups +
        "echo +rdma >cgroup.subtree_control; mkdir limited; echo rxe0 hca_object=7 "
        ">limited/rdma.max");
  const Outcome outcome =
      run(exchange_under(before_each_rank("echo $$ >" + groups.path + "/limited/cgroup.procs")));
  shell("umount " + groups.path);
  EXPECT_TRUE(passed(outcome, {"warning[out-of-resources]"}));
  EXPECT_THAT(outcome.output, HasSubstr("the job's rdma cgroup allows no more objects"));
}

}  // namespace
}  // namespace candor
