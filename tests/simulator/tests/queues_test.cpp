// Taking queues down, having many, and counting what they do. These run on devices.json.
#include <dlfcn.h>
#include <poll.h>
#include <sys/wait.h>

#include <future>
#include <set>

#include "tests/simulator/tests/end.h"

namespace simulator {
namespace {

using namespace std::chrono_literals;

const Options plain{"plain"};
const Options sharing{.host = "plain", .shared_receives = true};

uint64_t counter(const char* name) {
  return reinterpret_cast<uint64_t (*)(const char*)>(dlsym(RTLD_DEFAULT, "simulator_counter"))(
      name);
}

void reconnect(Ends& ends) {
  ends.a.pair = ends.a.make_pair();
  ends.b.pair = ends.b.make_pair();
  ends.a.aim_at(ends.b);
  ends.b.aim_at(ends.a);
  ends.start();
}

TEST(Queues, TheErrorStateFlushesAPairsOwnReceivesInOrder) {
  Ends ends(plain, plain);
  ends.start();
  for (const uint64_t id : {1, 2}) ASSERT_EQ(ends.b.post_receive({}, id), 0);
  ASSERT_EQ(ends.b.move_to(IBV_QPS_ERR, IBV_QP_STATE), 0);
  ASSERT_EQ(ends.b.post_receive({}, 3), 0);
  for (const uint64_t id : {1, 2, 3}) {
    const ibv_wc flushed = ends.b.completion();
    EXPECT_EQ(std::pair(flushed.wr_id, flushed.status), std::pair(id, IBV_WC_WR_FLUSH_ERR));
  }
}

TEST(Queues, TheErrorStateLeavesSharedReceivesToOtherPairs) {
  Ends ends(plain, sharing);
  ends.start();
  ASSERT_EQ(ends.b.post_receive({}, 5), 0);
  ASSERT_EQ(ends.b.move_to(IBV_QPS_ERR, IBV_QP_STATE), 0);
  const ibv_async_event event = ends.b.event();
  EXPECT_EQ(event.event_type, IBV_EVENT_QP_LAST_WQE_REACHED);
  EXPECT_EQ(event.element.qp, ends.b.pair.get());
  EXPECT_TRUE(ends.b.is_quiet());
  reconnect(ends);
  ASSERT_EQ(ends.a.post(sending(), {}), 0);
  EXPECT_EQ(ends.b.completion().wr_id, 5);
}

TEST(Queues, DestroyingAPairWithdrawsItsEventsAndFreesItsCompletions) {
  Ends ends(plain, {.host = "plain", .shared_receives = true, .completions = 1});
  for (const uint64_t id : {1, 2}) {
    reconnect(ends);
    ASSERT_EQ(ends.b.post_receive({ends.b.part(0, 8)}, id), 0);
    ASSERT_EQ(ends.a.post(sending(), {ends.a.part(0, 8)}), 0);
    ASSERT_EQ(ends.b.move_to(IBV_QPS_ERR, IBV_QP_STATE), 0);
    ASSERT_TRUE(becomes_readable(ends.b.context->async_fd));
  }
  EXPECT_EQ(ends.b.completion().wr_id, 2);
  ends.b.pair.reset();
  pollfd events{ends.b.context->async_fd, POLLIN};
  EXPECT_EQ(poll(&events, 1, 0), 0);
}

TEST(Queues, DestroyingAPairWaitsUntilItsEventIsAcknowledged) {
  Ends ends(plain, sharing);
  ends.start();
  ASSERT_EQ(ends.b.move_to(IBV_QPS_ERR, IBV_QP_STATE), 0);
  ibv_async_event event{};
  ASSERT_EQ(ibv_get_async_event(ends.b.context.get(), &event), 0);
  const auto destroyed = std::async(std::launch::async, [&] { ends.b.pair.reset(); });
  EXPECT_EQ(destroyed.wait_for(100ms), std::future_status::timeout);
  ibv_ack_async_event(&event);
  EXPECT_EQ(destroyed.wait_for(20s), std::future_status::ready);
}

TEST(Queues, PostsAndOverrunsAreCounted) {
  Ends ends(plain, {.host = "plain", .completions = 1});
  ends.start();
  const auto now = [] {
    return std::array{counter("post_calls"), counter("work_requests"), counter("posted_bytes"),
                      counter("queue_overruns")};
  };
  const auto before = now();
  // The last of these is one too many, and so is the second completion.
  for (int i = 0; i < 17; ++i) ends.b.post_receive({ends.b.part(0, 8)});
  ibv_sge part = ends.a.part(0, 8);
  ibv_send_wr second{.sg_list = &part, .num_sge = 1, .opcode = IBV_WR_SEND};
  ASSERT_EQ(ends.a.post({.next = &second, .opcode = IBV_WR_SEND}, {part}), 0);
  EXPECT_EQ(now(), (std::array{before[0] + 1, before[1] + 2, before[2] + 16, before[3] + 2}));
  EXPECT_EQ(counter("no_such_counter"), UINT64_MAX);
}

TEST(Queues, ThousandsOfPairsFailAtOnceAndLoseNoEvent) {
  constexpr size_t count = 5000;
  const uint64_t created = counter("queue_pairs_created");
  End end(sharing);
  end.aim_at(end);
  std::vector<Pair> pairs;
  while (pairs.size() < count) {
    end.start();
    ASSERT_EQ(end.move_to(IBV_QPS_ERR, IBV_QP_STATE), 0);
    pairs.push_back(std::exchange(end.pair, end.make_pair()));
  }
  std::set<ibv_qp*> reported;
  for (size_t i = 0; i < count; ++i) reported.insert(end.event().element.qp);
  EXPECT_EQ(reported.size(), count);
  EXPECT_EQ(counter("queue_pairs_created") - created, count + 1);
  EXPECT_EQ(counter("most_queue_pairs"), count + 1);
}

bool replaces_pairs(int times) {
  Ends ends(plain, sharing);
  for (int i = 0; i < times; ++i) {
    reconnect(ends);
    ends.a.bytes[0] = static_cast<char>(i);
    ends.b.post_receive({ends.b.part(0, 8)});
    if (ends.a.run(sending(), ends.a.part(0, 8)).status != arrived ||
        ends.b.completion().status != arrived || ends.b.bytes[0] != ends.a.bytes[0]) {
      return false;
    }
    ends.b.move_to(IBV_QPS_ERR, IBV_QP_STATE);
  }
  return true;
}

// Together they make more than the adapter can hold, so a leak would show.
TEST(Queues, ManyProcessesEachReplaceHundredsOfPairs) {
  constexpr int processes = 128;
  for (int i = 0; i < processes; ++i) {
    if (fork() == 0) _exit(replaces_pairs(600) ? 0 : 1);
  }
  int succeeded = 0;
  for (int status = 0; wait(&status) > 0;) succeeded += status == 0 ? 1 : 0;
  EXPECT_EQ(succeeded, processes);
}

}  // namespace
}  // namespace simulator
