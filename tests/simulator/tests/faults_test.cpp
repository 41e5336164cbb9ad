// Injected faults. The suites run on faults.json and timed.json.
#include <algorithm>
#include <set>

#include "tests/simulator/tests/end.h"

namespace simulator {
namespace {

TEST(Faults, ALostAcknowledgementFailsASendThatArrived) {
  Ends ends({"unanswered"}, {"plain"});
  ends.start();
  ends.a.bytes[0] = 'x';
  for (int i = 0; i < 2; ++i) ASSERT_EQ(ends.b.post_receive({ends.b.part(0, 8)}), 0);
  EXPECT_EQ(ends.a.run(sending(), ends.a.part(0, 8)).status, lost);
  EXPECT_EQ(ends.b.completion().status, arrived);
  EXPECT_EQ(ends.b.bytes[0], 'x');
  EXPECT_TRUE(ends.b.is_quiet());
  EXPECT_EQ(std::pair(ends.a.state(), ends.b.state()), std::pair(IBV_QPS_ERR, IBV_QPS_RTS));
}

TEST(Faults, ACutReadBringsHalfOfItsBytes) {
  Ends ends({"cut"}, {"plain"});
  ends.start();
  std::ranges::fill(ends.b.bytes, 'x');
  const ibv_send_wr read = accessing(IBV_WR_RDMA_READ, ends.b.part(0, 10'000));
  EXPECT_EQ(ends.a.run(read, ends.a.part(0, 10'000)).status, lost);
  EXPECT_EQ(std::ranges::count(ends.a.bytes, 'x'), 5'000);
}

TEST(Faults, TheTargetsPairCanFail) {
  EXPECT_EQ(write_between("harmful", "other"), arrived);
  Ends ends({"harmful"}, {"plain"});
  ends.a.attributes.timeout = 8;
  ends.start();
  EXPECT_EQ(ends.write(), lost);
  EXPECT_EQ(ends.b.event().event_type, IBV_EVENT_QP_FATAL);
  EXPECT_EQ(ends.b.state(), IBV_QPS_ERR);
}

TEST(Faults, ASeedSpacesThemIrregularly) {
  Ends ends({"irregular"}, {"plain"});
  ends.start();
  std::multiset<int> gaps;
  for (int write = 0, last = 0; write < 11'000; ++write) {
    if (ends.write() == arrived) continue;
    gaps.insert(write - std::exchange(last, write));
    for (End* end : {&ends.a, &ends.b}) ASSERT_EQ(end->move_to(IBV_QPS_RESET, IBV_QP_STATE), 0);
    ends.start();
  }
  EXPECT_EQ(gaps.size(), 1000);
  EXPECT_TRUE(gaps.contains(1) && gaps.contains(10) && gaps.contains(19));
}

TEST(Faults, OpeningFails) {
  EXPECT_THROW(End({"closed"}), std::runtime_error);
  EXPECT_EQ(errno, EAGAIN);
  EXPECT_NO_THROW(End({"closed"}));
}

TEST(Faults, CreatingAPairFails) {
  const End end({"no-pairs"});
  EXPECT_FALSE(end.make_pair());
  EXPECT_EQ(errno, ENOMEM);
  EXPECT_TRUE(end.make_pair());
}

TEST(Faults, TheMoveToRtrFailsForOnePeer) {
  Ends ends({"no-rtr"}, {"plain"});
  EXPECT_EQ(move_to_rtr(ends.a), ETIMEDOUT);
  EXPECT_EQ(ends.a.state(), IBV_QPS_INIT);
  EXPECT_EQ(write_between("no-rtr", "other"), arrived);
}

TEST(Timed, AGidMovesAndThenTheDeviceDies) {
  Ends before;
  before.a.attributes.timeout = 8;
  before.start();
  EXPECT_EQ(before.write(), arrived);
  for (int i = 0; i < 2; ++i) EXPECT_EQ(before.a.event().event_type, IBV_EVENT_GID_CHANGE);
  EXPECT_EQ(before.write(), lost);

  Ends after;
  EXPECT_EQ(after.a.attributes.ah_attr.grh.sgid_index, 1);
  after.start();
  EXPECT_EQ(after.write(), arrived);
  EXPECT_EQ(after.a.event().event_type, IBV_EVENT_DEVICE_FATAL);
  EXPECT_EQ(after.write(), IBV_WC_WR_FLUSH_ERR);
  EXPECT_EQ(End().port.state, IBV_PORT_DOWN);
}

}  // namespace
}  // namespace simulator
