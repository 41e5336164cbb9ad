// The control port, over loopback.
#include <gmock/gmock.h>
#include <poll.h>
#include <sys/socket.h>

#include <future>

#include "connmgr/call.h"
#include "connmgr/listener.h"
#include "connmgr/socket.h"

namespace candor::connmgr {
namespace {

using testing::HasSubstr;

class Control : public testing::Test {
 protected:
  void SetUp() override {
    auto listening = listen_on({}, true).value();
    self.card.port = listening.port;
    ASSERT_TRUE(listener.start(std::move(listening.socket)));
    ASSERT_TRUE(loop->start([] {}, [](const Failure& failure) { ADD_FAILURE() << failure.step; }));
  }
  void TearDown() override { loop->stop(); }

  Result<ControlMessage> ask(const Card& card, const ControlMessage& message) {
    std::promise<Result<ControlMessage>> answer;
    {
      const CoreLock::Application guard(lock);
      call = std::make_unique<Call>(
          *loop, self, card, message, 2, [&answer](Result<Call::Answer> result) {
            answer.set_value(result.map([](const Call::Answer& got) { return got.message; }));
          });
    }
    return answer.get_future().get();
  }

  Descriptor stranger() const {
    Descriptor socket = start_connect(IpAddress::loopback(), self.card.port).value();
    pollfd connected{socket.get(), POLLOUT};
    poll(&connected, 1, 10'000);
    return socket;
  }

  CoreLock lock;
  std::unique_ptr<EventLoop> loop = EventLoop::create(lock).value();
  Self self{.card = make_card().value()};
  std::vector<std::unique_ptr<Channel>> admitted;
  Listener listener{*loop, self.card.token, nullptr,
                    [this](std::unique_ptr<Channel> channel, const ControlMessage& first) {
                      channel->on_message([](const auto&) {});
                      channel->send(first);
                      admitted.push_back(std::move(channel));
                    },
                    [](const Failure& failure) { ADD_FAILURE() << failure.step; }};
  std::unique_ptr<Call> call;
};

TEST_F(Control, CarriesAMessageLargerThanASocketBuffer) {
  Report report{.code = "no-rdma", .cause = std::string(6 << 20, 'x')};
  report.ranks = {1, 5};
  const Report echoed = std::get<Report>(ask(self.card, report).value());
  EXPECT_EQ(echoed.ranks, report.ranks);
  EXPECT_TRUE(echoed.cause == report.cause);
}

TEST_F(Control, ACallerWithoutTheTokenGetsNothing) {
  Card forged = self.card;
  ++forged.token.call;
  EXPECT_EQ(ask(forged, Hello{}).error().code, Code::peer_unreachable);
  loop->stop();
  EXPECT_THAT(admitted, testing::IsEmpty());
}

TEST_F(Control, AnAnswerWithoutTheTokenIsNotBelieved) {
  Card expected = self.card;
  ++expected.token.answer;
  EXPECT_THAT(ask(expected, Hello{}).error().cause, HasSubstr("not part of this job"));
}

TEST_F(Control, SilentAndBabblingStrangersDoNotKeepMembersOut) {
  std::vector<Descriptor> strangers(200);
  for (Descriptor& socket : strangers) socket = stranger();
  const Descriptor babbler = stranger();
  ASSERT_TRUE(send_some(babbler, "GET / HTTP/1.1\r\nHost: x\r\n\r\n"));
  EXPECT_TRUE(ask(self.card, Hello{}));
  loop->stop();
  EXPECT_EQ(admitted.size(), 1);
}

TEST_F(Control, AClosedPortIsNamedAsRefused) {
  Card gone = self.card;
  gone.port = listen_on({}, true)->port;
  EXPECT_THAT(ask(gone, Hello{}).error().cause,
              HasSubstr("127.0.0.1 (connect: Connection refused"));
}

TEST_F(Control, AFullPortRangeIsNamed) {
  EXPECT_THAT(listen_on({self.card.port, self.card.port}, true).error().cause,
              HasSubstr("every port in CANDOR_PORT_RANGE"));
}

TEST(ControlMessage, MalformedTextIsAFailure) {
  for (const char* text :
       {"", "[]", R"({"kind":99})", R"({"kind":0})", R"({"kind":0,"body":{"from":1}})"}) {
    EXPECT_EQ(decode_message(text).error().code, Code::protocol_error) << text;
  }
}

}  // namespace
}  // namespace candor::connmgr
