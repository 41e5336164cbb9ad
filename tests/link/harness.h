// Two streams in one process, joined by a real link.
#pragma once

#include <gtest/gtest.h>

#include <functional>

#include "netmod/link/ofi_link.h"
#include "netmod/link/tcp_link.h"
#include "netmod/link/verbs_link.h"

namespace candor::link {

using Buffer = std::vector<std::byte>;

Buffer random_bytes(size_t size, unsigned seed);

class RecordingStream final : public Stream {
 public:
  using Stream::Stream;

  void write(Bytes bytes) { std::ranges::copy(bytes, outbox.append(bytes.size())); }

  void consume(Bytes bytes) override { arrived.insert(arrived.end(), bytes.begin(), bytes.end()); }
  void keep(Bytes bytes) override { consume(bytes); }
  Landing landing() const override { return {}; }
  void landed(size_t /*size*/) override {}
  void landing_vanished() override {}
  void transfer_finished(uint64_t token) override { reads.push_back(token); }
  void needs_flush() override {}
  void loan_returned(void* owner) override { returned.push_back(owner); }
  void loan_vanished(void* owner) override { vanished.push_back(owner); }
  void broke(const Failure& why) override { failure = why; }

  Connection* connection = nullptr;
  Buffer arrived;
  std::vector<uint64_t> reads;
  std::vector<void*> returned;
  std::vector<void*> vanished;
  std::optional<Failure> failure;
};

// One rank's links. The parameter is "tcp", "verbs" or "ofi".
struct Side final : Warnings {
  explicit Side(const std::string& kind);
  void warn(const Failure& failure, const std::string& /*now*/) override {
    ADD_FAILURE() << failure.cause;
  }

  RecordingStream& add_stream() { return streams.emplace_back(spares); }
  void progress(bool receive = true);

  Settings settings;
  Log log{settings, 0};
  connmgr::CoreLock lock;
  std::unique_ptr<connmgr::EventLoop> loop = connmgr::EventLoop::create(lock).value();
  Spares spares;
  std::deque<RecordingStream> streams;
  std::optional<TcpLink> tcp;
  std::unique_ptr<RdmaLink> rdma;
};

void connect_rdma(Side& left, RecordingStream& from_left, Side& right, RecordingStream& from_right);

class LinkTest : public testing::Test {
 protected:
  explicit LinkTest(const std::string& kind) : left(kind), right(kind) { connect(a, b); }

  void connect(RecordingStream& from_left, RecordingStream& from_right);
  // Fails the test, rather than hang, if `done` never holds.
  testing::AssertionResult run_until(const std::function<bool()>& done);

  Side left;
  Side right;
  RecordingStream& a = left.add_stream();
  RecordingStream& b = right.add_stream();
};

}  // namespace candor::link
