// What the engine relies on, checked against every link.
#include <gmock/gmock.h>
#include <sys/mman.h>

#include "tests/link/harness.h"

namespace candor::link {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Conformance : public testing::WithParamInterface<const char*>, public LinkTest {
 protected:
  Conformance() : LinkTest(GetParam()) {}
};

INSTANTIATE_TEST_SUITE_P(tcp, Conformance, testing::Values("tcp"));
INSTANTIATE_TEST_SUITE_P(verbs, Conformance, testing::Values("verbs"));
INSTANTIATE_TEST_SUITE_P(ofi, Conformance, testing::Values("ofi"));

TEST_P(Conformance, CarriesEverySizeInOrderBothWaysAtOnce) {
  Buffer sent;
  for (size_t power = 1; power <= 1 << 20; power *= 2) {
    for (const size_t size : {power - 1, power, power + 1, power + power / 2 + 20}) {
      const Buffer part = random_bytes(size, size);
      sent.insert(sent.end(), part.begin(), part.end());
      for (RecordingStream* stream : {&a, &b}) {
        stream->write(part);
        stream->connection->flush();
      }
    }
  }
  ASSERT_TRUE(run_until([&] { return a.received == sent.size() && b.received == sent.size(); }));
  EXPECT_TRUE(a.arrived == sent);
  EXPECT_TRUE(b.arrived == sent);
}

TEST_P(Conformance, KeepsBytesThatBypassTheOutboxInOrder) {
  const Buffer sent = random_bytes(left.tcp ? 20'000'000 : 500'000, 8);
  for (size_t at = 0; at < sent.size(); at += 50'000) {
    a.write(Bytes(sent).subspan(at, 24));
    const Bytes payload = Bytes(sent).subspan(at + 24, 50'000 - 24);
    Buffer reused(payload.begin(), payload.end());
    a.outbox.send_then_copy(reused, [&] { a.connection->flush(); });
    std::ranges::fill(reused, std::byte{0});
  }
  ASSERT_TRUE(run_until([&] { return b.received == sent.size(); }));
  EXPECT_TRUE(b.arrived == sent);
  EXPECT_EQ(a.outbox.end(), sent.size());
}

TEST_P(Conformance, LosesNothingWhileTheReceiverIsAway) {
  const Buffer sent = random_bytes(3000 * 8, 1);
  for (size_t at = 0; at < sent.size(); at += 8) {
    a.write(Bytes(sent).subspan(at, 8));
    left.progress();
  }
  ASSERT_TRUE(run_until([&] { return b.received == sent.size(); }));
  EXPECT_TRUE(b.arrived == sent);
}

TEST_P(Conformance, ReturnsALoanWithNothingComingBack) {
  Buffer lent = random_bytes(5 << 20, 2);
  a.outbox.lend(lent, &lent);
  ASSERT_TRUE(run_until([&] { return !a.returned.empty() && b.received > lent.size(); }));
  EXPECT_THAT(a.returned, ElementsAre(&lent));
  lent.push_back(std::byte{Outbox::intact});
  EXPECT_TRUE(b.arrived == lent);
}

TEST_P(Conformance, SurvivesALoanThatIsUnmapped) {
  constexpr size_t size = 1 << 20;
  auto* memory =
      static_cast<std::byte*>(mmap(nullptr, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  a.outbox.lend(std::span(memory, size), memory);
  // Unlike munmap, this leaves no hole for another allocation to fill.
  mprotect(memory + size / 2, size / 2, PROT_NONE);
  ASSERT_TRUE(run_until([&] { return b.received == size + 1; }));
  EXPECT_THAT(a.vanished, ElementsAre(memory));
  EXPECT_EQ(b.arrived.back(), std::byte{Outbox::spoiled});
  EXPECT_FALSE(a.failure);
  munmap(memory, size);
}

TEST_P(Conformance, KeepsNothingOnceAOneWayStreamIsIdle) {
  const Buffer part = random_bytes(10'000, 3);
  for (int i = 0; i < 201; ++i) a.write(part);
  EXPECT_TRUE(run_until([&] { return a.outbox.end() == a.outbox.released(); }));
}

TEST_P(Conformance, KeepsManyPeersApart) {
  for (int i = 0; i < 40; ++i) connect(left.add_stream(), right.add_stream());
  for (size_t i = 0; i < left.streams.size(); ++i) left.streams[i].write(random_bytes(70'000, i));
  for (size_t i = 0; i < right.streams.size(); ++i) {
    ASSERT_TRUE(run_until([&] { return right.streams[i].received == 70'000; }));
    EXPECT_TRUE(right.streams[i].arrived == random_bytes(70'000, i)) << i;
  }
}

TEST_P(Conformance, WhatHasSettledOutlivesItsSender) {
  const Buffer sent = random_bytes(20, 4);
  a.write(sent);
  for (int i = 0; i < 1'000'000 && !(a.connection->flush() && a.connection->settled()); ++i)
    left.progress();
  a.connection = nullptr;
  left.tcp.reset();
  left.rdma.reset();
  ASSERT_TRUE(run_until([&] { return b.received == sent.size(); }));
  EXPECT_EQ(b.arrived, sent);
}

TEST_P(Conformance, ReportsAPeerThatHasGone) {
  b.connection = nullptr;
  right.tcp.reset();
  right.rdma.reset();
  a.write(random_bytes(20, 5));
  a.connection->challenge();
  ASSERT_TRUE(left.loop->start([] {}, [](const Failure& /*failure*/) {}));
  ASSERT_TRUE(run_until([&] { return a.failure.has_value(); }));
  left.loop->stop();
  const std::map<std::string, std::string> steps{
      {"tcp", "recv(socket "}, {"verbs", "completed with status 12"}, {"ofi", "fi_send"}};
  EXPECT_THAT(a.failure->step, HasSubstr(steps.at(GetParam())));
}

regcache::Lease pin(RecordingStream& stream, Buffer& buffer, regcache::Access access) {
  return stream.connection->rdma()
      ->registrations()
      .acquire(buffer.data(), buffer.size(), access)
      .value();
}

using Transfers = Conformance;
INSTANTIATE_TEST_SUITE_P(verbs, Transfers, testing::Values("verbs"));
INSTANTIATE_TEST_SUITE_P(ofi, Transfers, testing::Values("ofi"));

TEST_P(Transfers, FinishInOrderInEitherDirection) {
  constexpr size_t piece = 10'000;
  Buffer local = random_bytes(100 * piece, 9);
  Buffer remote = random_bytes(local.size(), 10);
  Buffer expected = remote;
  const auto ours = pin(a, local, regcache::Access::local_write);
  const auto theirs =
      pin(b, remote, regcache::Access::remote_read | regcache::Access::remote_write);
  std::vector<uint64_t> tokens;
  for (size_t at = 0; at < local.size(); at += piece) {
    const bool writes = at / piece % 3 == 0;
    if (writes) std::copy_n(&local[at], piece, &expected[at]);
    a.connection->rdma()->start({std::span(local).subspan(at, piece), ours.local_key(),
                                 theirs.remote_address(&remote[at]), theirs.remote_key(),
                                 tokens.emplace_back(at), writes});
  }
  ASSERT_TRUE(run_until([&] { return a.reads.size() == tokens.size(); }));
  EXPECT_EQ(a.reads, tokens);
  EXPECT_TRUE(local == expected && remote == expected);
}

TEST_P(Transfers, LeaveTheirBuffersAloneOnceStopped) {
  Buffer local(size_t{8} << 20);
  Buffer remote = random_bytes(local.size(), 11);
  const auto ours = pin(a, local, regcache::Access::local_write);
  const auto theirs = pin(b, remote, regcache::Access::remote_read);
  a.connection->rdma()->start(
      {local, ours.local_key(), theirs.remote_address(remote.data()), theirs.remote_key()});
  a.connection->flush();
  left.rdma->stop(*std::exchange(a.connection, nullptr));
  std::ranges::fill(local, std::byte{7});
  for (int turn = 0; turn < 2000; ++turn) {
    left.progress();
    right.progress();
  }
  EXPECT_EQ(std::ranges::count(local, std::byte{7}), local.size());
}

class Verbs : public LinkTest {
 protected:
  Verbs() : LinkTest("verbs") {}
};

TEST_F(Verbs, ReadsFinishInOrderWithoutTheTargetsHelp) {
  constexpr size_t piece = 10'000;
  Buffer source = random_bytes(100 * piece, 6);
  Buffer target(source.size());
  const auto readable = pin(b, source, regcache::Access::remote_read);
  const auto writable = pin(a, target, regcache::Access::local_write);
  std::vector<uint64_t> tokens;
  for (size_t at = 0; at < source.size(); at += piece) {
    a.connection->rdma()->start({std::span(target).subspan(at, piece), writable.local_key(),
                                 reinterpret_cast<uintptr_t>(&source[at]), readable.remote_key(),
                                 tokens.emplace_back(at)});
  }
  for (int i = 0; i < 100'000'000 && a.reads.size() < tokens.size(); ++i) left.progress();
  EXPECT_EQ(a.reads, tokens);
  EXPECT_TRUE(target == source);
}

TEST_F(Verbs, ARefusedReadIsReportedWithItsArguments) {
  Buffer target(100);
  const auto writable = pin(a, target, regcache::Access::local_write);
  a.connection->rdma()->start({target, writable.local_key(), 0x1000, 0xbad, 0});
  ASSERT_TRUE(run_until([&] { return a.failure.has_value(); }));
  EXPECT_THAT(a.failure->step, HasSubstr("a read of 0x1000+100 with key 0xbad"));
  EXPECT_THAT(a.failure->step, HasSubstr("status 10"));
}

TEST_F(Verbs, ANewConnectionReplaysExactlyWhatWasMissed) {
  const Buffer sent = random_bytes(100'000, 7);
  a.write(Bytes(sent).first(30'000));
  ASSERT_TRUE(run_until([&] { return b.received == 30'000; }));
  a.write(Bytes(sent).subspan(30'000));
  a.connection->flush();
  ASSERT_GT(a.outbox.sent(), b.received);

  a.connection = b.connection = nullptr;
  left.rdma->disconnect();
  right.rdma->disconnect();
  ASSERT_TRUE(a.outbox.rewind(b.received));
  connect(a, b);
  ASSERT_TRUE(run_until([&] { return b.received >= sent.size(); }));
  EXPECT_TRUE(b.arrived == sent);
}

}  // namespace
}  // namespace candor::link
