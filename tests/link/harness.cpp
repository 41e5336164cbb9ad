#include "tests/link/harness.h"

#include <random>

#include "connmgr/socket.h"

namespace candor::link {
namespace {

template <typename T>
T must(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().step + ": " + result.error().cause);
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

}  // namespace

Buffer random_bytes(size_t size, unsigned seed) {
  std::mt19937_64 random(seed);
  Buffer bytes(size);
  for (size_t at = 0; at < size; at += 61) bytes[at] = std::byte(random() | 1);
  return bytes;
}

Side::Side(const std::string& kind) {
  if (kind == "tcp") {
    tcp.emplace();
  } else if (kind == "ofi") {
    rdma = must(OfiLink::create({settings, 1, *loop, *this, log}));
  } else {
    settings.qp_timeout = 14;
    rdma = std::make_unique<VerbsLink>(must(connmgr::Hardware::open(settings)),
                                       RdmaLink::Context{settings, 1, *loop, *this, log});
  }
}

void Side::progress(bool receive) {
  const connmgr::CoreLock::Application guard(lock);
  if (receive && tcp) tcp->poll();
  if (receive && rdma) rdma->poll();
  for (RecordingStream& stream : streams) {
    if (stream.connection != nullptr) stream.connection->flush();
  }
}

void connect_rdma(Side& left, RecordingStream& from_left, Side& right,
                  RecordingStream& from_right) {
  const auto path = connmgr::choose_paths(*left.rdma->ports(), *right.rdma->ports()).paths.at(0);
  auto ours = must(left.rdma->open(from_left, path));
  auto theirs = must(right.rdma->open(from_right, reversed(path)));
  must(ours->connect(theirs->endpoint()));
  must(theirs->connect(ours->endpoint()));
  ours->start_proof();
  const auto deadline = Clock::now() + std::chrono::seconds(90);
  while (!must(ours->proof_passed()) && must(theirs->proof_passed()))
    ASSERT_LT(Clock::now(), deadline);
  from_left.connection = &left.rdma->adopt(std::move(ours));
  from_right.connection = &right.rdma->adopt(std::move(theirs));
}

void LinkTest::connect(RecordingStream& from_left, RecordingStream& from_right) {
  if (left.tcp) {
    const auto listening = must(connmgr::listen_on({}, true));
    Descriptor calling =
        must(connmgr::start_connect(connmgr::IpAddress::loopback(), listening.port));
    Descriptor answering;
    ASSERT_TRUE(
        run_until([&] { return bool(answering = must(connmgr::accept_from(listening.socket))); }));
    from_left.connection = must(left.tcp->adopt(from_left, std::move(calling)));
    from_right.connection = must(right.tcp->adopt(from_right, std::move(answering)));
    return;
  }
  connect_rdma(left, from_left, right, from_right);
}

testing::AssertionResult LinkTest::run_until(const std::function<bool()>& done) {
  const auto deadline = Clock::now() + std::chrono::seconds(90);
  const auto is_done = [&] {
    const connmgr::CoreLock::Application guard(left.lock);
    return done();
  };
  while (!is_done()) {
    if (Clock::now() > deadline) return testing::AssertionFailure() << "it never happened";
    left.progress();
    right.progress();
  }
  return testing::AssertionSuccess();
}

}  // namespace candor::link
