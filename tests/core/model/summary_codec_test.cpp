// Tests that a Summary of any type compiles, and that those which are stored come back equal.
#include <bitset>
#include <deque>
#include <map>
#include <memory>
#include <unordered_set>

#include <gmock/gmock.h>

#include <recount/detail/summary_codec.hpp>
#include <recount/name.hpp>
#include <recount/status.hpp>

#include "engine/core/model/schema_match.hpp"

namespace recount::detail {
namespace {

struct Flags {
  bool is_up : 1 = false;
  unsigned level : 3 = 0;
  bool operator==(const Flags&) const = default;
};
struct Nothing {
  bool operator==(const Nothing&) const = default;
};
struct OnlyOptional {
  std::optional<int> number;
  bool operator==(const OnlyOptional&) const = default;
};
struct Wide {
  Flags flags;
  OnlyOptional nested;
  Nothing nothing;
  char letter = 0;
  double share = 0;
  std::uint64_t large = 0;
  Truth truth{};
  std::optional<Time> since;
  Name name;
  std::vector<Condition> conditions;
  std::vector<bool> bits;
  std::map<std::string, std::deque<int>> lists;
  std::unordered_set<int> numbers;
  std::tuple<int, std::string> tuple;
  std::array<short, 2> shorts{};
  bool operator==(const Wide&) const = default;
};

struct ReadyFirst {
  int ready = 0;
  int total = 0;
};
struct TotalFirst {
  int total = 0;
  int ready = 0;
};

struct Derived : Flags {
  int more = 0;
};
struct WithArray {
  int before = 0;
  int numbers[2]{};  // NOLINT(modernize-avoid-c-arrays)
};
struct WithArrayOfOne {
  int numbers[1]{};  // NOLINT(modernize-avoid-c-arrays)
};
template <class Field>
struct Holding {
  Field field;
};
struct SelfContaining {
  std::vector<SelfContaining> below;
};
struct Id {
  explicit Id(int /*number*/) {}
};
struct WithoutDefault {
  int before = 0;
  Id id{0};
};
class Closed {
  [[maybe_unused]] int hidden_ = 0;
};

static_assert(StorableSummary<bool> && StorableSummary<std::string> && StorableSummary<Nothing>);
static_assert(!StorableSummary<Derived> && !StorableSummary<WithArray> &&
              !StorableSummary<WithArrayOfOne> && !StorableSummary<SelfContaining> &&
              !StorableSummary<Closed> && !StorableSummary<WithoutDefault> &&
              !StorableSummary<Holding<std::string_view>> &&
              !StorableSummary<Holding<const char*>> &&
              !StorableSummary<Holding<std::shared_ptr<int>>> &&
              !StorableSummary<Holding<std::bitset<3>>> &&
              !StorableSummary<Holding<std::array<int, 100>>> &&
              !StorableSummary<Holding<std::variant<int, std::string>>>);

TEST(SummaryCodec, RestoresAStructThatListsNoFields) {
  const Wide saved{.flags = {true, 5},
                   .nested = {7},
                   .letter = 'x',
                   .share = 0.25,
                   .large = ~std::uint64_t{0},
                   .truth = Truth::no,
                   .since = Time(Duration(9)),
                   .name = make_name("a.example/Thing", "team", "one"),
                   .conditions = {{.type = "Ready", .observed_generation = 3}},
                   .bits = {true, false},
                   .lists = {{"a", {1, -2}}},
                   .numbers = {4, 5},
                   .tuple = {6, "six"},
                   .shorts = {-1, 1}};
  Encoder encoder;
  save_value(encoder, saved);
  Decoder decoder(encoder.bytes);
  EXPECT_TRUE(load_value<Wide>(decoder) == saved);
  EXPECT_THAT(decoder.reader.rest(), testing::IsEmpty());
}

TEST(SummaryCodec, KnowsTheNamesOfTheFields) {
  std::string names;
  for (const SchemaNode& node : summary_schema_function<Wide>()()) {
    if (node.depth == 1) names += node.name + ' ';
  }
  EXPECT_EQ(
      names,
      "flags nested nothing letter share large truth since name conditions bits lists numbers "
      "tuple shorts ");
  EXPECT_FALSE(core::can_read(summary_schema_function<ReadyFirst>()(),
                              summary_schema_function<TotalFirst>()()));
}

}  // namespace
}  // namespace recount::detail
