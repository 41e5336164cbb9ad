// Records go through an Outbox and an Inbox, cut at random and replayed at random.
#include <gtest/gtest.h>

#include <random>

#include "netmod/engine/inbox.h"
#include "netmod/engine/message.h"

namespace candor::engine {
namespace {

using Payload = std::vector<std::byte>;

struct Collector {
  static bool take_whole(const Record& /*record*/) { return false; }
  Destination on_record(const Record& record) {
    Payload& payload = payloads.emplace_back(record.prefix.payload_size);
    if (record.payload == nullptr) return {&message, payload};
    std::copy_n(record.payload, payload.size(), payload.data());
    arrivals.push_back(Arrival::intact);
    return {};
  }
  void on_payload(const Destination& /*destination*/, size_t /*size*/, Arrival arrival) {
    arrivals.push_back(arrival);
  }

  Message message;
  std::deque<Payload> payloads;
  std::vector<Arrival> arrivals;
};

class Stream : public testing::Test {
 protected:
  void write(size_t size, bool lend) {
    Payload& payload = payloads.emplace_back(size);
    std::ranges::generate(payload, [this] { return std::byte(random()); });
    if (!lend && random() % 2 == 0) return send_then_copy(payload);
    lend ? lend_record(outbox, Data{}, payload, &payload)
         : write_record(outbox, Data{}, 0, payload);
    if (lend) lent.push_back(&payload);
  }

  // From a buffer that is gone afterwards.
  void send_then_copy(const Payload& payload) {
    Payload passing = payload;
    write_padded_head(outbox, Data{}, 0, passing.size());
    outbox.send_then_copy(passing, [this] {
      for (unsigned turns = random() % 6; turns > 0; --turns) transmit(random() % 3000, false);
      if (random() % 2 == 0) acknowledge(received);
    });
    std::ranges::fill(passing, std::byte{0});
  }

  // Takes bytes from the outbox; the inbox gets them unless they are `lost`.
  void transmit(size_t most, bool lost) {
    Bytes bytes = outbox.piece_at(outbox.sent()).bytes.run();
    bytes = bytes.first(std::min(most, bytes.size()));
    outbox.mark_sent(bytes.size());
    if (lost) return;
    received += bytes.size();
    inbox.consume(bytes);
  }

  void acknowledge(uint64_t position) {
    outbox.release(position, [this](void* owner) { returned.push_back(owner); });
  }

  std::mt19937 random{1};
  link::Spares spares;
  link::Outbox outbox{spares};
  Collector collector;
  Inbox<Collector&> inbox{collector};
  uint64_t received = 0;
  std::deque<Payload> payloads;
  std::vector<void*> lent;
  std::vector<void*> returned;
};

TEST_F(Stream, DeliversEveryRecordOnceDespiteCutsAndReplays) {
  for (int step = 0; step < 20'000 || outbox.unsent() != 0; ++step) {
    const unsigned choice = random() % 16;
    const size_t size = random() % (size_t{2} << random() % 14);
    if (choice < 2 && step < 20'000) {
      write(size + choice, choice == 1);
    } else if (choice == 2) {
      acknowledge(outbox.released() + random() % (received - outbox.released() + 1));
    } else if (choice == 3) {
      transmit(size, true);
      ASSERT_TRUE(outbox.rewind(received));
    } else {
      transmit(size, false);
    }
  }
  acknowledge(received);
  EXPECT_TRUE(collector.payloads == payloads);
  EXPECT_EQ(collector.arrivals, std::vector(payloads.size(), Arrival::intact));
  EXPECT_EQ(returned, lent);
}

TEST_F(Stream, ALoanIsKeptUntilItsLastByteIsAcknowledged) {
  write(1000, true);
  while (outbox.unsent() != 0) transmit(100, false);
  acknowledge(received - 2);
  EXPECT_TRUE(returned.empty());
  EXPECT_FALSE(outbox.rewind(received - 3));
  EXPECT_FALSE(outbox.rewind(received + 1));
  acknowledge(received);
  EXPECT_EQ(returned, lent);
}

TEST_F(Stream, ASpoiledLoanKeepsTheStreamInStepAndIsKnownAtTheOtherEnd) {
  write(200'000, true);
  write(10, false);
  for (int i = 0; i < 2; ++i) transmit(500, false);
  EXPECT_EQ(outbox.spoil(outbox.sent()), lent[0]);
  while (outbox.unsent() != 0) transmit(SIZE_MAX, false);
  EXPECT_EQ(collector.arrivals, (std::vector{Arrival::sender_buffer_vanished, Arrival::intact}));
  EXPECT_EQ(collector.payloads.at(1), payloads[1]);
}

}  // namespace
}  // namespace candor::engine
