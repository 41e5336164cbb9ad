#include "netmod/engine/matching.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <list>
#include <random>

#include "netmod/engine/slab.h"

namespace candor::engine {
namespace {

bool is_match(const candor_envelope& pattern, const candor_envelope& message) {
  return pattern.context == message.context &&
         (pattern.source == CANDOR_ANY || pattern.source == message.source) &&
         (pattern.tag == CANDOR_ANY || pattern.tag == message.tag);
}

// The model is MPI's own definition: the first match in a list.
template <typename T, typename Predicate>
T* take_first(std::list<T*>& list, Predicate predicate) {
  const auto found = std::ranges::find_if(list, predicate);
  if (found == list.end()) return nullptr;
  T* taken = *found;
  list.erase(found);
  return taken;
}

TEST(Matching, AgreesWithALinearSearchForAnyMixOfWildcards) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    std::mt19937 random(seed);
    const auto pick = [&](unsigned count) { return static_cast<int>(random() % count); };
    PostedQueue posted;
    UnexpectedQueue unexpected;
    std::deque<PostedReceive> receives;
    std::deque<Unexpected> messages;
    std::list<PostedReceive*> posted_model;
    std::list<Unexpected*> unexpected_model;

    for (int step = 0; step < 3000; ++step) {
      const candor_envelope envelope{static_cast<uint32_t>(pick(2)), pick(4), pick(1 + 10 * seed)};
      const bool mostly_receives = step / 500 % 2 == 1;
      if (pick(4) < (mostly_receives ? 3 : 1)) {
        const auto pattern = pattern_for(envelope, step > 700 && pick(4) == 0 ? pick(shapes) : 0);
        Unexpected* message = unexpected.oldest_match(pattern);
        ASSERT_EQ(message, take_first(unexpected_model, [&](auto* each) {
                    return is_match(pattern, each->envelope);
                  }));
        if (message != nullptr) {
          unexpected.remove(*message);
          continue;
        }
        receives.emplace_back().key = pattern;
        posted.add(*posted_model.emplace_back(&receives.back()));
      } else if (PostedReceive* receive = take_first(
                     posted_model, [&](auto* each) { return is_match(each->key, envelope); })) {
        ASSERT_EQ(posted.oldest_match(envelope), receive);
        posted.remove(*receive);
      } else {
        ASSERT_EQ(posted.oldest_match(envelope), nullptr);
        messages.emplace_back().envelope = envelope;
        unexpected.add(*unexpected_model.emplace_back(&messages.back()));
      }
    }
  }
}

TEST(Slab, AStaleOrInventedIdFindsNothing) {
  Slab<PostedReceive> slab;
  PostedReceive& first = slab.make();
  const uint64_t stale = first.id;
  slab.drop(first);
  PostedReceive& second = slab.make();
  EXPECT_EQ(slab.find(second.id), &second);
  EXPECT_EQ(slab.find(stale), nullptr);
  EXPECT_EQ(slab.find(1'000'000), nullptr);
}

}  // namespace
}  // namespace candor::engine
