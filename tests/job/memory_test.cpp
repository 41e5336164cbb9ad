#include "tests/job/simulated.h"

namespace candor {
namespace {

using testing::HasSubstr;

const std::string freed_warning = "warning[buffer-freed-in-flight]";
const std::string freed_error = "error[buffer-freed-in-flight]";

Outcome on_verbs(Job job) { return run_on("verbs", std::move(job)); }

using FreedBuffers = OnLink;
RUN_ON_BOTH_LINKS(FreedBuffers);

TEST_P(FreedBuffers, AnUnmappedSendComesFromPinnedPagesOrFails) {
  const Outcome outcome = launch({{"unmap_send"}});
  EXPECT_TRUE(passed(outcome, {on_verbs() ? freed_warning : freed_error}));
  EXPECT_THAT(outcome.output, HasSubstr(on_verbs() ? "receiver: right bytes" : "receiver: error"));
  EXPECT_THAT(outcome.output, HasSubstr(on_verbs() ? "sender: sent" : "sender: error"));
  EXPECT_THAT(outcome.output, HasSubstr("during: rank 0's send of 3145728 bytes to rank 1, tag 7"));
  EXPECT_THAT(outcome.output, testing::ContainsRegex("the buffer at 0x[0-9a-f]+\\+3145728"));
}

TEST_P(FreedBuffers, AnUnmappedReceiveFails) {
  for (const std::string size : {"70000", "3145728"}) {
    const Outcome outcome = launch({{"unmap_receive", size}});
    EXPECT_TRUE(passed(outcome, {freed_error}));
    EXPECT_THAT(outcome.output,
                HasSubstr("during: rank 1's receive of " + size + " bytes from rank 0, tag 7"));
  }
}

TEST_P(FreedBuffers, AFreeThatUnmapsNothingIsReported) {
  const Outcome outcome = launch({{"free_into_heap"}});
  EXPECT_TRUE(passed(outcome, {freed_warning}));
  EXPECT_THAT(outcome.output, HasSubstr("freed or overwritten"));
}

TEST_P(FreedBuffers, AChangeInTheMiddleNeedsTheFullCheck) {
  EXPECT_TRUE(passed(launch({{"overwrite_middle"}})));
  EXPECT_TRUE(
      passed(launch({{"overwrite_middle"}, 2, {{"CANDOR_CHECK", "buffers"}}}), {freed_warning}));
}

TEST(GuestMemory, AnUnmappedSendThatWasOnlyPartlyPinnedFails) {
  const Outcome outcome = on_verbs({{"unmap_send", "12000000"}, 2, {}, memlock("8388608")});
  EXPECT_TRUE(passed(outcome, {freed_error}));
  EXPECT_THAT(outcome.output, HasSubstr("receiver: error"));
}

TEST(GuestMemory, TheBytesAreRightHoweverPagesChange) {
  EXPECT_TRUE(passed(on_verbs({{"pages_change"}})));
}

TEST(GuestMemory, AMappingWithACachedSliceCanMove) {
  const Outcome outcome = on_verbs({{"slice_then_remap"}});
  EXPECT_TRUE(passed(outcome));
  EXPECT_THAT(outcome.lines("cached"), testing::ElementsAre("cached"));
}

TEST(GuestMemory, NothingIsCachedWithoutUserfaultfdOrWhenSwitchedOff) {
  const Outcome blocked =
      on_verbs({{"slice_then_remap"}, 2, {{"FORBID_USERFAULTFD", "1"}, {"CANDOR_LOG", "info"}}});
  EXPECT_TRUE(passed(blocked));
  EXPECT_THAT(blocked.output, HasSubstr("\nnot cached\n"));
  EXPECT_THAT(blocked.lines("registrations are not cached"),
              testing::Contains(HasSubstr("seccomp")));
  EXPECT_THAT(on_verbs({{"slice_then_remap"}, 2, {{"CANDOR_REGISTRATION_CACHE", "off"}}}).output,
              HasSubstr("not cached"));
}

TEST(SimulatedMemory, NothingIsCachedWhereAForkWouldWithholdIt) {
  Job job{{"pages_change"}, 2, {{"CANDOR_LOG", "info"}}};
  EXPECT_THAT(simulate("infiniband", job).output, testing::ContainsRegex("[1-9][0-9]* cache hits"));
  job.wrapper = {"setarch", "--uname-2.6"};
  const Simulation outcome = simulate("infiniband", job);
  EXPECT_TRUE(passed_on_rdma(outcome));
  EXPECT_EQ(outcome.lines(" 0 cache hits").size(), 2) << outcome;
}

TEST(GuestMemory, ReadOnlyFileBackedAndUnpinnableBuffersWork) {
  EXPECT_TRUE(passed(on_verbs({{"unusual_buffers"}})));
}

// Unlike Soft-RoCE, adapters pin their queues too.
TEST(SimulatedMemlock, HasRoomForTheQueuesOfManyPeers) {
  Job job{{"all_to_all", "100000"}, 16, {}, memlock("2097152")};
  const Simulation outcome = simulate("infiniband", job);
  EXPECT_TRUE(outcome.succeeded) << outcome;
  EXPECT_GT(outcome.counted.at("read_bytes"), 0);
  EXPECT_EQ(outcome.lines("over TCP").size(), 0) << outcome;

  job.wrapper = memlock("65536");
  const Simulation starved = simulate("infiniband", job);
  EXPECT_TRUE(passed_on_tcp(starved, {"warning[memlock-low]"}));
  EXPECT_THAT(starved.output, HasSubstr("ibv_create_cq"));
}

using Neighbours = OnLink;
RUN_ON_BOTH_LINKS(Neighbours);

TEST_P(Neighbours, FindTheirSignalsUntouched) {
  EXPECT_TRUE(passed(launch({{"allocator", "signals"}})));
}

TEST_P(Neighbours, CanBeOtherAllocatorsOrUcx) {
  for (const std::string library : {"libjemalloc.so.2", ASAN_LIBRARY, "libucs.so.0"}) {
    const Outcome outcome =
        launch({{"allocator"},
                2,
                {{"ASAN_OPTIONS", "detect_leaks=0"}, {"MALLOC_CONF", "dirty_decay_ms:0"}},
                {"env", "LD_PRELOAD=" + library}});
    EXPECT_TRUE(passed(outcome)) << library;
    EXPECT_THAT(outcome.lines("cannot be preloaded"), testing::IsEmpty());
  }
}

TEST_P(Neighbours, CanBePython) {
  EXPECT_TRUE(passed(launch({{INSTALL_PREFIX "/lib/libmpi.so.12"},
                             2,
                             {},
                             {"/usr/bin/python3", "-I", CHECKOUT "/tests/mpi/from_python.py"}})));
}

TEST(GuestMemlock, ARankPinsLittleAtFirst) { EXPECT_TRUE(passed(on_verbs({{"pinned_at_start"}}))); }

TEST(GuestMemlock, TheDefaultLimitCarriesAGibibyteByRdmaRead) {
  const Outcome outcome = on_verbs({{"one_message", "1073741824"}, 2, {}, memlock("8388608")});
  EXPECT_TRUE(passed(outcome));
  EXPECT_GE(outcome.rdma_packets, (1 << 30) / 4096);
  EXPECT_LT(outcome.rdma_sends, (1 << 30) / (128 << 10));
}

TEST(GuestMemlock, ACrowdOfTransfersSharesASmallBudget) {
  EXPECT_TRUE(passed(on_verbs({{"crowd"}, 2, {}, memlock("8388608")})));
  const Outcome outcome = on_verbs({{"crowd"}, 2, {}, memlock("262144")});
  EXPECT_TRUE(passed(outcome, {"warning[memlock-low]"}));
  EXPECT_THAT(outcome.output, HasSubstr("256 KiB"));
}

TEST(GuestMemlock, ALowSoftLimitIsRaised) {
  EXPECT_TRUE(passed(on_verbs({{"crowd"}, 2, {}, memlock("0:unlimited")})));
}

TEST(GuestMemlock, ATinyLimitStillRunsOnRdmaAndIsNamed) {
  const Outcome outcome = on_verbs({{"ring"}, 3, {}, memlock("65536")});
  EXPECT_TRUE(passed(outcome, {"warning[memlock-low]"}));
  EXPECT_THAT(outcome.output, HasSubstr("only 64 KiB of memory can be locked"));
}

TEST(GuestMemlock, NoLockedMemoryLeadsToTcp) {
  const Outcome outcome = run(Job{{"ring"}, 3, {}, memlock("0")});
  EXPECT_TRUE(passed(outcome, {"warning[memlock-low]"}));
  EXPECT_THAT(outcome.output, HasSubstr("continuing over TCP"));
  EXPECT_EQ(outcome.rdma_packets, 0);
}

}  // namespace
}  // namespace candor
