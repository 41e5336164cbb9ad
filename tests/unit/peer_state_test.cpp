// Explores every order in which two ranks can send, connect, call at once, evict, lose a connection
// or a control channel, and finalize. The state machine is the product's; the rest is a model of
// what Pair, Leader, Follower and the engine do with its actions.
#include "connmgr/peer_state.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <set>
#include <utility>
#include <vector>

namespace candor::connmgr {
namespace {

using A = PeerAction;
using E = PeerEvent;

enum class Says : uint8_t { hello, welcome, busy, commit, committed };

struct Letter {
  uint8_t to;
  uint8_t call;  // names the channel
  Says says;
  uint8_t epoch = 0;
  bool flag = false;  // linked in a hello or welcome, parting in a commit
  uint8_t received = 0;

  auto operator<=>(const Letter&) const = default;
};

struct Frame {
  uint8_t connection;
  uint8_t number;

  auto operator<=>(const Frame&) const = default;
};

struct Rank {
  PeerState state;
  uint8_t call = 0;        // the channel that it is using
  uint8_t connection = 0;  // named after the channel that made it
  bool parting = false;
  bool finalizing = false;
  uint8_t to_write = 0;
  uint8_t written = 0;
  uint8_t sent = 0;
  uint8_t received = 0;
  std::vector<Frame> arriving;

  auto operator<=>(const Rank&) const = default;
};

struct World {
  std::array<Rank, 2> ranks;
  std::set<Letter> letters;
  uint8_t evictions = 0;
  uint8_t failures = 0;

  auto operator<=>(const World&) const = default;
};

using Step = std::function<PeerStep(PeerState, PeerEvent, RemoteState)>;

class Explorer {
 public:
  explicit Explorer(Step step) : step_(std::move(step)) {}

  // Returns what went wrong, or nothing.
  std::string explore(const World& start) {
    std::map<World, std::vector<const World*>> causes{{start, {}}};
    std::vector<const World*> open{&causes.begin()->first};
    std::vector<const World*> ends;
    while (!open.empty() && fault_.empty()) {
      const World* world = open.back();
      open.pop_back();
      if (is_finished(*world)) ends.push_back(world);
      for (const World& next : successors(*world)) {
        const auto [entry, is_new] = causes.try_emplace(next);
        entry->second.push_back(world);
        if (is_new) open.push_back(&entry->first);
      }
    }
    worlds = causes.size();
    // Retries make loops, so the test is that an end can be reached from everywhere.
    std::set<const World*> hopeful(ends.begin(), ends.end());
    while (!ends.empty()) {
      const World* world = ends.back();
      ends.pop_back();
      for (const World* cause : causes.at(*world)) {
        if (hopeful.insert(cause).second) ends.push_back(cause);
      }
    }
    return !fault_.empty() ? fault_ : hopeful.size() == causes.size() ? "" : "deadlock";
  }

  size_t worlds = 0;

 private:
  static bool is_finished(const World& world) {
    const auto& [a, b] = world.ranks;
    return a.finalizing && b.finalizing && a.received == b.written && b.received == a.written &&
           a.state.phase == Phase::quiet && b.state.phase == Phase::quiet &&
           world.letters.empty() && a.connection == b.connection;
  }

  // The lowest name that nothing still refers to, which keeps the set of worlds finite.
  static uint8_t new_name(const World& world) {
    std::set<uint8_t> used{0};
    for (const Letter& letter : world.letters) used.insert(letter.call);
    for (const Rank& rank : world.ranks) {
      used.insert({rank.call, rank.connection});
      for (const Frame& frame : rank.arriving) used.insert(frame.connection);
    }
    uint8_t name = 1;
    while (used.contains(name)) ++name;
    return name;
  }

  // Makes worlds equal that differ only in names, in where epochs start, or in what nobody will
  // read.
  static void tidy(World& world) {
    std::map<uint8_t, uint8_t> names{{0, 0}};
    const auto rename = [&](uint8_t& name) {
      name = names.try_emplace(name, names.size()).first->second;
    };
    std::vector<Letter> letters;
    uint32_t first_epoch = std::min(world.ranks[0].state.epoch, world.ranks[1].state.epoch);
    for (const Letter& letter : std::exchange(world.letters, {})) {
      if (letter.says != Says::hello && letter.call != world.ranks[letter.to].call) continue;
      letters.push_back(letter);
      first_epoch = std::min<uint32_t>(first_epoch, letter.epoch);
    }
    for (Rank& rank : world.ranks) {
      std::erase_if(rank.arriving, [&](const Frame& frame) {
        return frame.connection != rank.connection && frame.connection != rank.call;
      });
      rename(rank.call);
      rename(rank.connection);
      for (Frame& frame : rank.arriving) rename(frame.connection);
      rank.state.epoch -= first_epoch;
    }
    for (Letter& letter : letters) {
      rename(letter.call);
      letter.epoch -= first_epoch;
      world.letters.insert(letter);
    }
  }

  A apply(World& world, uint8_t self, E event, RemoteState other = {}) {
    Rank& rank = world.ranks[self];
    const auto [next, action] = step_(rank.state, event, other);
    if (next.phase != rank.state.phase && next.phase != Phase::leading) rank.call = 0;
    if (next.phase != Phase::calling && next.phase != Phase::leading) rank.parting = false;
    if (!next.linked) rank.connection = 0;
    rank.state = next;
    if (action == A::fail) fault_ = "a pair failed";
    if (action == A::call) {
      rank.call = new_name(world);
      post(world, self, {.call = rank.call, .says = Says::hello, .flag = next.linked});
    }
    return action;
  }

  static void post(World& world, uint8_t from, Letter letter) {
    letter.to = 1 - from;
    letter.epoch = world.ranks[from].state.epoch;
    if (letter.says >= Says::commit) letter.received = world.ranks[from].received;
    world.letters.insert(letter);
  }

  void finish(World& world, uint8_t self, const Letter& letter, bool parting) {
    Rank& rank = world.ranks[self];
    if (letter.received > rank.written) fault_ = "the peer has frames that were never written";
    rank.sent = letter.received;
    apply(world, self, parting ? E::parted : E::joined);
    if (!parting) rank.connection = letter.call;
    if (parting && rank.sent < rank.written) apply(world, self, E::needed);
  }

  void deliver(World& world, const Letter& letter) {
    const uint8_t self = letter.to;
    Rank& rank = world.ranks[self];
    const RemoteState other{letter.epoch, letter.flag};
    if (letter.says == Says::hello) {
      const bool follows =
          apply(world, self, self == 1 ? E::hello_from_lower_rank : E::hello_from_higher_rank,
                other) == A::follow;
      if (follows) rank.call = letter.call;
      return post(world, self,
                  {.call = letter.call,
                   .says = follows ? Says::welcome : Says::busy,
                   .flag = follows && rank.state.linked});
    }
    if (letter.call != rank.call) return;
    if (letter.says == Says::busy) return void(apply(world, self, E::busy, other));
    if (letter.says == Says::committed) return finish(world, self, letter, rank.parting);
    if (letter.says == Says::welcome) apply(world, self, E::welcome, other);
    apply(world, self, E::unlinked);
    const bool leads = letter.says == Says::welcome;
    post(world, self,
         {.call = letter.call,
          .says = leads ? Says::commit : Says::committed,
          .flag = rank.parting});
    if (!leads) finish(world, self, letter, letter.flag);
  }

  std::vector<World> successors(const World& world) {
    std::vector<World> all;
    const auto option = [&](bool possible, const std::function<void(World&)>& change) {
      if (!possible) return;
      change(all.emplace_back(world));
      tidy(all.back());
    };
    for (const Letter& letter : world.letters) {
      option(true, [&](World& next) { next.letters.erase(letter), deliver(next, letter); });
      option(world.failures > 0, [&](World& next) { --next.failures, next.letters.erase(letter); });
    }
    for (uint8_t self = 0; self < 2; ++self) add_moves(world, self, option);
    return all;
  }

  template <typename Option>
  void add_moves(const World& world, uint8_t self, Option option) {
    const Rank& rank = world.ranks[self];
    const Rank& other = world.ranks[1 - self];
    const auto uses = [&](uint8_t call) {
      return other.call == call ||
             std::ranges::any_of(world.letters, [&](const Letter& l) { return l.call == call; });
    };
    option(rank.to_write > 0, [&](World& next) {
      --next.ranks[self].to_write, ++next.ranks[self].written;
      apply(next, self, E::needed);
    });
    // A rank in MPI_Finalize goes on serving until both have got there.
    option(rank.to_write == 0 && !rank.finalizing,
           [&](World& next) { next.ranks[self].finalizing = true; });
    option(rank.connection != 0 && rank.sent < rank.written, [&](World& next) {
      next.ranks[1 - self].arriving.push_back({rank.connection, next.ranks[self].sent++});
    });
    // A frame for a connection whose handshake is still running here waits for its end.
    const bool early = !rank.arriving.empty() && rank.arriving.front().connection == rank.call;
    option(!rank.arriving.empty() && !early, [&](World& next) {
      Rank& receiver = next.ranks[self];
      const Frame frame = receiver.arriving.front();
      receiver.arriving.erase(receiver.arriving.begin());
      if (frame.connection == rank.connection && frame.number != receiver.received++)
        fault_ = "a frame was lost or repeated";
    });
    // Without this bound, calls that were given up could pile up for ever.
    option(rank.state.phase == Phase::backing_off && world.letters.size() < 2,
           [&](World& next) { apply(next, self, E::retry); });
    // The channel has closed, or a letter on it was lost.
    const bool silent =
        std::ranges::none_of(world.letters, [&](auto l) { return l.call == rank.call; });
    option(rank.call != 0 && (silent || !uses(rank.call)),
           [&](World& next) { apply(next, self, E::aborted); });
    const bool settled = rank.state.phase == Phase::quiet && rank.state.linked;
    for (const bool parting : {true, false}) {
      option(settled && world.evictions > 0 && !rank.finalizing, [&](World& next) {
        --next.evictions, next.ranks[self].parting = parting;
        apply(next, self, E::review);
      });
    }
    option(rank.state.linked && world.failures > 0, [&](World& next) {
      --next.failures;
      apply(next, self, E::unlinked);
    });
  }

  Step step_;
  std::string fault_;
};

World start(uint8_t from_first, uint8_t from_second, uint8_t evictions, uint8_t failures) {
  return {{Rank{.to_write = from_first}, Rank{.to_write = from_second}}, {}, evictions, failures};
}

TEST(PeerState, NoOrderOfEventsDeadlocksOrLosesOrRepeatsAFrame) {
  for (const World& world : {start(2, 2, 1, 1), start(1, 1, 2, 2)}) {
    Explorer explorer(next_step);
    EXPECT_EQ(explorer.explore(world), "");
    EXPECT_GT(explorer.worlds, 1000);
  }
}

TEST(PeerState, TheExplorerFindsFaultsThatArePlanted) {
  const Step never_retries = [](PeerState state, PeerEvent event, RemoteState other) {
    PeerStep step = next_step(state, event, other);
    if (step.action == A::back_off) step.state.phase = Phase::quiet;
    return step;
  };
  EXPECT_EQ(Explorer(never_retries).explore(start(1, 1, 0, 1)), "deadlock");
  const Step keeps_receiving = [](PeerState state, PeerEvent event, RemoteState other) {
    const bool ignored = event == E::unlinked && state.phase == Phase::leading;
    return ignored ? PeerStep{state} : next_step(state, event, other);
  };
  EXPECT_EQ(Explorer(keeps_receiving).explore(start(1, 1, 1, 0)), "a frame was lost or repeated");
}

TEST(PeerState, LosingTheControlNetworkFailsOnlyAPairThatHasNoConnection) {
  const PeerState reviewing{.phase = Phase::calling, .linked = true};
  EXPECT_EQ(next_step(reviewing, E::unreachable).state, (PeerState{.linked = true}));
  EXPECT_EQ(next_step({.phase = Phase::calling, .needed = true}, E::unreachable).action, A::fail);
}

}  // namespace
}  // namespace candor::connmgr
