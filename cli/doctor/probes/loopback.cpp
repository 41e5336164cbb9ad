// Real transfers through the transport's links, between two streams of this process.
#include "cli/doctor/probes/probe.h"
#include "connmgr/socket.h"
#include "netmod/link/tcp_link.h"
#include "netmod/link/verbs_link.h"
#include "regcache/advice.h"

namespace candor::cli::doctor {
namespace {

using Buffer = std::vector<std::byte>;
using Outcome = candor::Result<>;

constexpr size_t stream_bytes = size_t{256} << 10;
constexpr size_t read_bytes = size_t{1} << 20;
constexpr auto patience = std::chrono::seconds(10);

Buffer pattern(size_t size) {
  Buffer bytes(size);
  for (size_t at = 0; at < size; ++at) bytes[at] = std::byte(at % 251 + 1);
  return bytes;
}

struct End final : link::Stream {
  using Stream::Stream;

  void consume(link::Bytes bytes) override {
    arrived.insert(arrived.end(), bytes.begin(), bytes.end());
  }
  void keep(link::Bytes bytes) override { consume(bytes); }
  Landing landing() const override { return {}; }
  void landed(size_t /*size*/) override {}
  void landing_vanished() override {}
  void transfer_finished(uint64_t /*token*/) override { has_read = true; }
  void needs_flush() override {}
  void loan_returned(void* /*owner*/) override {}
  void loan_vanished(void* /*owner*/) override {}
  void broke(const Failure& why) override { failure = why; }

  link::Connection* connection = nullptr;
  Buffer arrived;
  bool has_read = false;
  std::optional<Failure> failure;
};

class Loopback final : Warnings {
 public:
  explicit Loopback(const Subject& subject) : subject_(subject) {}

  Outcome over_tcp() {
    link::TcpLink tcp;
    const auto listening = connmgr::listen_on({}, true);
    if (!listening) return Failed(listening.error());
    auto calling = connmgr::start_connect(connmgr::IpAddress::loopback(), listening->port);
    CANDOR_TRY(calling);
    candor::Result<Descriptor> answering;
    CANDOR_TRY(wait(tcp, "a connection", [&] {
      return !(answering = connmgr::accept_from(listening->socket)) || *answering;
    }));
    CANDOR_TRY(answering);
    CANDOR_TRY(
        tcp.adopt(near_, std::move(*calling)).map([this](auto* made) { near_.connection = made; }));
    CANDOR_TRY(
        tcp.adopt(far_, std::move(*answering)).map([this](auto* made) { far_.connection = made; }));
    return send(tcp);
  }

  Outcome over_rdma(const connmgr::Port& port) {
    const auto choice = connmgr::choose_paths({port}, {port});
    // A limited member of a partition cannot talk to itself.
    if (choice.paths.empty())
      return candor::fail(Code::pkey_mismatch, "", "the port cannot reach itself");
    auto loop = connmgr::EventLoop::create(lock_);
    CANDOR_TRY(loop);
    auto hardware = connmgr::Hardware::open(subject_.settings());
    CANDOR_TRY(hardware);
    link::VerbsLink verbs(std::move(*hardware),
                          {subject_.settings(), subject_.ranks, **loop, *this, log_});
    CANDOR_TRY(connect(verbs, choice.paths.front()));
    CANDOR_TRY(send(verbs));
    return read(verbs);
  }

  std::string moved() const { return listed(moved_); }

 private:
  // The memory probe reports the limits that these are about.
  void warn(const Failure& /*failure*/, const std::string& /*now*/) override {}

  template <class Done>
  Outcome wait(link::Link& link, std::string_view awaited, Done done) {
    for (const auto deadline = Clock::now() + patience; !done(); link.poll()) {
      for (End* end : {&near_, &far_}) {
        if (end->failure) return Failed(*end->failure);
        if (end->connection != nullptr) end->connection->flush();
      }
      if (Clock::now() > deadline)
        return candor::fail(Code::path_failed, "",
                            fmt::format("{} did not arrive in {} s", awaited, patience.count()));
    }
    return {};
  }

  Outcome connect(link::VerbsLink& verbs, const connmgr::Path& path) {
    auto near = verbs.open(near_, path);
    CANDOR_TRY(near);
    auto far = verbs.open(far_, reversed(path));
    CANDOR_TRY(far);
    CANDOR_TRY((*near)->connect((*far)->endpoint()));
    CANDOR_TRY((*far)->connect((*near)->endpoint()));
    (*near)->start_proof();
    candor::Result<bool> proved;
    CANDOR_TRY(wait(verbs, "the first packet",
                    [&] { return (proved = (*near)->proof_passed()).value_or(true); }));
    CANDOR_TRY(proved);
    near_.connection = &verbs.adopt(std::move(*near));
    far_.connection = &verbs.adopt(std::move(*far));
    return {};
  }

  Outcome send(link::Link& link) {
    const Buffer sent = pattern(stream_bytes);
    std::ranges::copy(sent, near_.outbox.append(sent.size()));
    CANDOR_TRY(wait(link, "a message", [&] { return far_.arrived.size() >= sent.size(); }));
    return compare(sent, far_.arrived, "sent");
  }

  Outcome read(link::Link& link) {
    link::Rdma& rdma = *near_.connection->rdma();
    const size_t size = std::min(read_bytes, rdma.registrations().piece_size());
    if (size == 0) return {};  // a job would copy
    source_ = pattern(size);
    target_.resize(size);
    const auto from =
        rdma.registrations().acquire(source_.data(), size, regcache::Access::remote_read);
    const auto into =
        rdma.registrations().acquire(target_.data(), size, regcache::Access::local_write);
    if (!from || !into) {
      const Failure& refusal = from ? into.error() : from.error();
      return regcache::is_shortage(refusal.error_number) ? Outcome() : Failed(refusal);
    }
    rdma.start({target_, into->local_key(), reinterpret_cast<uintptr_t>(source_.data()),
                from->remote_key(), 0});
    CANDOR_TRY(wait(link, "a read", [this] { return near_.has_read; }));
    return compare(source_, target_, "read");
  }

  Outcome compare(const Buffer& expected, const Buffer& found, std::string_view verb) {
    moved_.push_back(fmt::format("{} {}", regcache::format_bytes(expected.size()), verb));
    if (expected == found) return {};
    Failed failed =
        candor::fail(Code::protocol_error, "", fmt::format("the bytes {} arrived changed", verb));
    failed.value().fix =
        "(administrator) take this host out of service, and test its adapter and memory";
    return failed;
  }

  const Subject& subject_;
  const Settings silent_;
  Log log_{silent_, 0};
  connmgr::CoreLock lock_;
  link::Spares spares_;
  End near_{spares_};
  End far_{spares_};
  Buffer source_;  // these outlive the link, in case a read is still running
  Buffer target_;
  Words moved_;
};

}  // namespace

void check_loopback(const Subject& subject) {
  const auto tell = [&subject](const std::string& way, const Loopback& loopback,
                               const Outcome& outcome, Level if_failed) {
    if (outcome)
      return subject.tell(
          {.name = "loopback", .text = fmt::format("{}: {}, intact", way, loopback.moved())});
    const Code code = outcome.error().code;
    if (code == Code::protocol_error) if_failed = Level::error;
    Check check =
        fault("loopback", outcome.error(), code == Code::pkey_mismatch ? Level::note : if_failed);
    check.trait = check.text = fmt::format("{}: {}", way, check.text);
    subject.tell(check);
  };
  Loopback tcp(subject);
  tell("TCP", tcp, tcp.over_tcp(), Level::error);
  for (const connmgr::Port& port : subject.ports().value_or(Ports())) {
    Loopback rdma(subject);
    tell(port_name(port), rdma, rdma.over_rdma(port), subject.without_rdma());
  }
}

}  // namespace candor::cli::doctor
