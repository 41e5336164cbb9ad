// What a peer can put in a stream, and in a frame. The second needs scripts/simulate.
#include "netmod/engine/engine.h"
#include "tests/fuzz/targets.h"
#include "tests/link/harness.h"
#include "tests/link/unheard.h"

namespace candor::fuzz {
namespace {

using namespace engine;

// Buffers are allocated to their exact sizes, and freed when their one completion comes.
std::map<void*, std::unique_ptr<link::Buffer>> open_requests;

link::Buffer* open_request(size_t size) {
  auto buffer = std::make_unique<link::Buffer>(size);
  return (open_requests[buffer.get()] = std::move(buffer)).get();
}

void complete_request(void* request) {
  expect(request == nullptr || open_requests.erase(request) == 1);
}

candor_space space_of(void* request) {
  link::Buffer& buffer = *open_requests.at(request);
  return {request, buffer.data(), buffer.size()};
}

const candor_host host{
    .deliver =
        [](void* request, const candor_status* status, const void* data) {
          const candor_space space = space_of(request);
          if (status->error == nullptr)
            copy_bytes(bytes_at(data, std::min(space.capacity, status->size)),
                       static_cast<std::byte*>(space.buffer));
          complete_request(request);
        },
    .place = [](void* request, const candor_status* /*status*/) { return space_of(request); },
    .placed = [](void* request, const candor_status* /*status*/) { complete_request(request); },
    .sent = [](void* request, const candor_error* /*error*/) { complete_request(request); },
    .deliver_active = [](int /*handler*/, void* /*header*/, const void* /*data*/,
                         size_t /*size*/) {},
    .place_active = [](int /*handler*/, void* /*header*/,
                       size_t /*size*/) { return space_of(open_request(100)); },
    .placed_active = [](void* request,
                        const candor_status* /*status*/) { complete_request(request); },
    .sent_active = [](void* request, const candor_error* /*error*/) { complete_request(request); },
    .accessed = [](void* request, const candor_error* /*error*/) { complete_request(request); }};

// Takes all that is sent, and hands over the input in pieces.
struct Wire final : link::Connection, link::Link {
  Wire(Peer& to, Bytes input) : peer(to), unread(input) {}

  link::Thresholds thresholds() const override {
    return {.copy = 64, .eager = 128, .bypass = SIZE_MAX, .batch = 1000};
  }
  bool flush() override {
    link::Outbox& outbox = peer.outbox;
    while (outbox.unsent() != 0) {
      const Bytes run = outbox.piece_at(outbox.sent()).bytes.run();
      outbox.mark_sent(link::Buffer(run.begin(), run.end()).size());
    }
    peer.release(outbox.sent());
    return true;
  }
  bool poll() override {
    const size_t size = std::min(unread.size(), 1 + unread.size() * 37 % 200);
    peer.consume(std::exchange(unread, unread.subspan(size)).first(size));
    return size != 0;
  }
  bool settled() override { return true; }
  void challenge() override {}
  std::optional<connmgr::Trouble> stop(Connection& /*connection*/) override { return {}; }
  void dispose(Connection& /*stopped*/) override {}

  Peer& peer;
  Bytes unread;
};

// The rank has operations of every kind under way, for records to refer to.
void run_records(const std::string& input) {
  link::Buffer exposed(300);
  link::Unheard unheard;
  const Settings defaults;
  Engine engine(2, host, defaults, unheard);
  Peer& peer = engine.peer(1);
  Wire wire(peer, bytes_at(input.data(), input.size()));
  engine.add_link(wire);
  engine.attach(peer, wire, 1);
  Window& window = engine.open_window(0, exposed.data(), 1);
  Exposer::attach(window, exposed.data(), exposed.size());
  for (const int size : {0, 8, 200}) {
    engine.receive({0, 1, size}, 1, open_request(size));
    link::Buffer* out = open_request(size);
    engine
        .send(candor_message{
            .peer = 1, .synchronous = true, .data = out->data(), .size = out->size()})
        ->request = out;
    link::Buffer* in = open_request(size + 1);
    engine.access(window, {.peer = 1, .local = in->data(), .size = in->size(), .request = in});
  }
  for (int round = 0; engine.progress(); ++round) {
    if (round % 4 == 0) engine.receive({0, CANDOR_ANY, CANDOR_ANY}, CANDOR_ANY, open_request(50));
  }
  engine.for_each([&](const Operation& pending) {
    expect(pending.role != CANDOR_UNMATCHED || pending.size <= link::longest_eager ||
           !peer.announced.empty());
  });
  static const candor_error lost{candor_error::CANDOR_PEER_LOST, "lost"};
  peer.broken = true;
  engine.detach(peer);
  engine.fail_operations(peer, lost);
  engine.progress();
  open_requests.clear();
}

std::vector<std::string> record_seeds() {
  std::vector<std::string> seeds{""};
  const auto add = [&](const auto& body, size_t payload_size = 0, uint8_t flags = 0) {
    link::Spares spares;
    link::Outbox outbox(spares);
    write_record(outbox, body, flags, link::Buffer(payload_size));
    const Bytes bytes = outbox.piece_at(0).bytes.run();
    seeds.front() += seeds.emplace_back(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  };
  seeds.reserve(20);
  const Label label{{0, 1, 200}};
  add(Announce{label, 7, 200});
  add(Offer{7, 0, 200});
  add(Data{7, 0}, 200);
  add(Eager{label}, 8);
  add(Synchronous{label, 8}, 8);
  add(Announce{label, 9, 20}, 0, held_back);
  add(Active{1}, 8);
  add(ActiveAnnounce{1, 10, 100});
  add(Resume{2, 0, 200}, 0, by_stream);
  add(Credit{1000});
  add(Put{}, 8);
  add(Get{{}, 100});
  add(Got{}, 1);
  add(KeyRequest{});
  add(KeyReply{});
  add(Goodbye{});
  return seeds;
}

// The input is a series of frames, each after a byte that gives its length.
void run_frames(const std::string& input) {
  static link::Side side("verbs");
  const connmgr::CoreLock::Application guard(side.lock);
  link::RecordingStream stream(side.spares);
  const connmgr::Path path =
      connmgr::choose_paths(*side.rdma->ports(), *side.rdma->ports()).paths.at(0);
  auto end = side.rdma->open(stream, path).value();
  auto& connection = static_cast<link::VerbsConnection&>(*end);
  connection.trust();
  stream.write(link::Buffer(1000));
  stream.outbox.mark_sent(500);
  for (Bytes rest = bytes_at(input.data(), input.size()); !rest.empty();) {
    const Bytes taken =
        rest.subspan(1, std::min(rest.size() - 1, std::to_integer<size_t>(rest[0])));
    link::Buffer bytes(taken.begin(), taken.end());
    link::FrameBuffer frame{bytes.data()};
    connection.on_frame({.byte_len = static_cast<uint32_t>(bytes.size())}, frame,
                        link::Delivery::now);
    expect(stream.outbox.released() <= stream.outbox.sent() &&
           stream.received == stream.arrived.size());
    rest = rest.subspan(1 + taken.size());
  }
}

}  // namespace

const Target records{run_records, record_seeds};
const Target frames{run_frames,
                    [] { return std::vector{std::string("\x0a\0\0\0\0\x10\0\0\0ab", 11)}; }};

}  // namespace candor::fuzz
