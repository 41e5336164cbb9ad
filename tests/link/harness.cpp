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
  } else {
    settings.qp_timeout = 14;
    verbs.emplace(must(connmgr::Hardware::open(settings)),
                  VerbsLink::Surroundings{settings, 1, *loop, *this, log});
  }
}

void Side::progress(bool receive) {
  if (receive && tcp) tcp->poll();
  if (receive && verbs) verbs->poll();
  for (RecordingStream& stream : streams) {
    if (stream.connection != nullptr) stream.connection->flush();
  }
}

void connect_verbs(Side& left, RecordingStream& from_left, Side& right,
                   RecordingStream& from_right) {
  const auto path = connmgr::choose_paths(*left.verbs->ports(), *right.verbs->ports()).paths.at(0);
  auto ours = must(left.verbs->open(from_left, path));
  auto theirs = must(right.verbs->open(from_right, reversed(path)));
  must(ours->connect(theirs->endpoint()));
  must(theirs->connect(ours->endpoint()));
  ours->start_proof();
  // The adapter's own retries bound this.
  while (!must(ours->proof_passed())) std::this_thread::yield();
  from_left.connection = &left.verbs->adopt(std::move(ours));
  from_right.connection = &right.verbs->adopt(std::move(theirs));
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
  connect_verbs(left, from_left, right, from_right);
}

testing::AssertionResult LinkTest::run_until(const std::function<bool()>& done) {
  const auto deadline = connmgr::Clock::now() + std::chrono::seconds(90);
  while (!done()) {
    if (connmgr::Clock::now() > deadline) return testing::AssertionFailure() << "it never happened";
    left.progress();
    right.progress();
  }
  return testing::AssertionSuccess();
}

}  // namespace candor::link
