// Tests of the containers that the workload kinds use: Labels and TimeMultiset.
#include <set>

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <recount/detail/codec.hpp>
#include <recount/error.hpp>
#include <recount/kinds/detail/time_multiset.hpp>
#include <recount/kinds/labels.hpp>

namespace recount::workload {
namespace {

using detail::TimeMultiset;

TEST(Labels, AreStoredAndSearchedAsAMap) {
  const Labels labels{{"tier", "web"}, {"app", "shop"}, {"empty", ""}};
  EXPECT_EQ(encode(labels), encode(labels.to_map()));
  EXPECT_EQ(decode<Labels>(encode(labels)), labels);
  EXPECT_EQ(decode<Labels>(encode(Labels::Map())), Labels());
  EXPECT_EQ(labels.find("tier"), "web");
  EXPECT_EQ(labels.find("empty"), "");
  EXPECT_EQ(labels.find("shop"), std::nullopt);
  EXPECT_TRUE(labels.includes({{"app", "shop"}, {"tier", "web"}}));
  EXPECT_TRUE(labels.includes({{"app", "shop"}, {"empty", ""}}));
  EXPECT_TRUE(labels.includes({}));
  EXPECT_FALSE(labels.includes({{"app", "sho"}}));
  EXPECT_FALSE(labels.includes({{"app", "web"}}));
  EXPECT_FALSE(labels.includes({{"zone", ""}}));
  EXPECT_THROW(std::ignore = decode<Labels>("\x02\x01k\x01v"), DamageError);
}

TEST(Labels, ShareTheirMemoryIfOneDecoderReadThem) {
  const auto stored = [](int number) { return encode(Labels{{"pod", std::to_string(number)}}); };
  const auto address_of = [](const Labels& labels) {
    return static_cast<const void*>(labels.find("pod").value_or("").data());
  };
  Labels kept;
  {
    Decoder decoder;
    kept = decoder.decode_all<Labels>(stored(0));
    // Enough other labels for the decoder to free the unused ones several times.
    for (int number = 1; number < 1000; ++number)
      ASSERT_EQ(decoder.decode_all<Labels>(stored(number)).find("pod"), std::to_string(number));
    EXPECT_EQ(address_of(decoder.decode_all<Labels>(stored(0))), address_of(kept));
  }
  EXPECT_EQ(kept, decode<Labels>(stored(0)));
  EXPECT_NE(kept, decode<Labels>(stored(1)));
}

TEST(TimeMultiset, MatchesStdMultisetAndLeavesCopiesUnchanged) {
  EXPECT_TRUE(rc::check([] {
    constexpr std::size_t enough_for_three_levels = 2000;
    const auto steps =
        *rc::gen::container<std::vector<int>>(enough_for_three_levels, rc::gen::inRange(-300, 900));
    TimeMultiset times;
    std::multiset<Time> model;
    const auto erase = [&](Time time) {
      times.erase(time);
      if (model.contains(time)) model.erase(model.find(time));
    };
    TimeMultiset halfway;
    std::vector<Time> all_at_halfway;
    for (const int& step : steps) {
      if (&step == &steps[steps.size() / 2]) {
        halfway = times;
        all_at_halfway.assign(model.begin(), model.end());
      }
      const Time time(Duration(std::abs(step)));
      if (step < 0) {
        erase(time);
      } else {
        times.insert(*model.insert(time));
      }
    }
    const TimeMultiset copy = times;
    const std::vector<Time> all(model.begin(), model.end());
    RC_ASSERT(decode<TimeMultiset>(encode(times)) == times);
    while (!model.empty()) {
      RC_ASSERT(times.earliest() == *model.begin() && times.size() == std::ssize(model));
      erase(*model.begin());
    }
    RC_ASSERT(times == TimeMultiset() && copy.all() == all && halfway.all() == all_at_halfway);
  }));
}

}  // namespace
}  // namespace recount::workload
