// When packed messages leave, on a connection and an alarm that the test drives.
#include <gtest/gtest.h>

#include <functional>
#include <random>
#include <thread>

#include "netmod/engine/engine.h"
#include "tests/link/unheard.h"

namespace candor::link {
namespace {

struct Drain final : Connection {
  Thresholds thresholds() const override {
    return {.copy = 4096, .eager = 4096, .bypass = 2048, .batch = 8192};
  }
  bool flush() override {
    if (meanwhile) meanwhile();
    if (is_full) return false;
    stream->outbox.mark_sent(stream->outbox.unsent());
    stream->release(stream->outbox.sent());
    return true;
  }
  bool settled() override { return true; }
  void challenge() override {}

  Stream* stream = nullptr;
  bool is_full = false;
  std::function<void()> meanwhile;
};

class Packing : public testing::Test {
 protected:
  Packing() {
    for (int rank = 0; rank < peers; ++rank) {
      drains[rank].stream = &engine.peer(rank);
      engine.peer(rank).credit = UINT64_MAX;
      engine.attach(engine.peer(rank), drains[rank], 1);
    }
  }

  void send(int peer, size_t size) {
    static constexpr std::array<std::byte, 4096> payload{};
    engine.send(
        candor_message{.peer = peer, .blocking = true, .data = payload.data(), .size = size});
  }
  void ring_alarm() {
    if (std::exchange(unheard.alarm_is_set, false) && engine.packer().alarm_has_work())
      engine.packer().on_alarm();
  }
  // As when the application has the lock.
  void ring_alarm_in_vain() {
    if (std::exchange(unheard.alarm_is_set, false) && engine.packer().alarm_has_work())
      engine.packer().on_alarm_without_lock();
  }
  bool bytes_wait() const {
    return std::ranges::any_of(drains, [](const Drain& to) { return to.stream->outbox.unsent(); });
  }

  static constexpr int peers = 2;
  Unheard unheard;
  candor_host host{};
  Settings settings;
  std::array<Drain, peers> drains;
  engine::Engine engine{peers, host, settings, unheard};
};

TEST_F(Packing, NeverLeavesBytesWithoutAnAlarm) {
  std::mt19937 random(11);
  int waits = 0;
  drains[0].meanwhile = [&] {
    if (random() % 8 == 0) ring_alarm_in_vain();
  };
  for (int step = 0; step < 20'000; ++step) {
    const unsigned choice = random() % 100;
    if (choice < 80) send(choice % 8 == 0 ? 1 : 0, random() % 2 == 0 ? 8 : random() % 4096);
    if (choice >= 80 && choice < 90) engine.progress();
    if (choice >= 90 && choice < 96) drains[choice % peers].is_full = random() % 4 == 0;
    if (choice == 96) ring_alarm();
    if (choice == 97) std::this_thread::sleep_for(std::chrono::microseconds(400));
    waits += bytes_wait() ? 1 : 0;
    ASSERT_TRUE(!bytes_wait() || unheard.alarm_is_set) << "at step " << step;
  }
  EXPECT_GT(waits, 1000);
}

TEST_F(Packing, WithdrawsAnAlarmThatNothingWaitsFor) {
  drains[0].is_full = true;
  send(0, 8);
  ASSERT_TRUE(unheard.alarm_is_set);
  drains[0].is_full = false;
  engine.progress();
  std::this_thread::sleep_for(std::chrono::milliseconds(1));
  engine.progress();
  EXPECT_FALSE(unheard.alarm_is_set);
}

TEST_F(Packing, TriesAgainThoughTheApplicationOvertookTheServiceThread) {
  drains[0].is_full = true;
  send(0, 8);
  ASSERT_TRUE(engine.packer().alarm_has_work());
  engine.progress();
  std::this_thread::sleep_for(std::chrono::milliseconds(1));
  engine.packer().on_alarm();
  drains[0].is_full = false;
  ring_alarm();
  EXPECT_FALSE(bytes_wait());
}

TEST_F(Packing, LetsTheServiceThreadSleepThroughASlowFlush) {
  for (const bool by_progress : {true, false}) {
    drains[0].meanwhile = {};
    drains[0].is_full = true;
    send(0, 8);
    drains[0].is_full = false;
    int wake_ups = 0;
    drains[0].meanwhile = [&] {
      for (; unheard.alarm_is_set && wake_ups < 5; ++wake_ups) ring_alarm_in_vain();
    };
    by_progress ? void(engine.progress()) : engine.packer().flush(engine.peer(0));
    EXPECT_FALSE(bytes_wait());
    EXPECT_LE(wake_ups, 1) << "by_progress is " << by_progress;
  }
}

TEST_F(Packing, LearnsToLeavePairsAlone) {
  int packed = 0;
  for (int pair = 0; pair < 1000; ++pair) {
    send(0, 8);
    send(0, 8);
    packed += bytes_wait() ? 1 : 0;
    engine.progress();
  }
  EXPECT_LE(packed, 1);
}

TEST_F(Packing, LetsThePeerStartOnALongBurst) {
  engine::Peer& peer = engine.peer(0);
  peer.thresholds.batch = SIZE_MAX;
  peer.post_cost = std::chrono::hours(1);
  peer.posts = 9;  // so that the cost is not measured again
  send(0, 8);
  const uint64_t record = peer.outbox.sent();
  for (int message = 0; message < 600; ++message) send(0, 8);
  EXPECT_GE(peer.outbox.sent(), 512 * record);
  EXPECT_NE(peer.outbox.unsent(), 0);
}

}  // namespace
}  // namespace candor::link
