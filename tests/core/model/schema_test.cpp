#include "engine/core/model/schema.hpp"
#include "engine/core/model/schema_conversion.hpp"
#include "engine/core/model/schema_match.hpp"

#include <gmock/gmock.h>

#include <recount/detail/codec.hpp>
#include <recount/detail/schema_writer.hpp>
#include <recount/error.hpp>
#include <recount/status.hpp>

namespace recount::core {
namespace {

using namespace std::chrono_literals;
using detail::schema_of;

struct Unnamed {
  std::array<int, 2> ends{};
  void serialize(auto& archive) { archive(ends); }
};

struct Node {
  std::vector<Node> below;
  RECOUNT_FIELDS(below)  // NOLINT(misc-no-recursion)
};

struct Everything {
  bool flag = false;
  std::int32_t offset = 0;
  Truth truth{};
  std::optional<Time> since;
  std::optional<std::string> absent;
  std::chrono::milliseconds delay{};
  std::map<std::string, std::uint8_t> tally;
  Unnamed unnamed;
  Node tree;
  RECOUNT_FIELDS(flag, offset, truth, since, absent, delay, tally, unnamed, tree)
};

TEST(Schema, DecodesFieldsWithoutTheStruct) {
  const Everything value{true,   -3,           Truth::no, Time(1s),  {},
                         2000ms, {{"a", 200}}, {{1, -1}}, {{{}, {}}}};
  const auto schema = decode<detail::Schema>(encode(schema_of<Everything>()));
  validate_schema(schema);
  EXPECT_EQ(join(decode_fields(encode(value), schema)),
            "flag=true offset=-3 truth=False since=1970-01-01T00:00:01Z delay=2s tally=[a=200] "
            "unnamed={1=[1, -1]} tree={below=[{}, {}]}");
  EXPECT_EQ(join(decode_fields("\x01", schema)), "bytes=1");
}

TEST(Schema, ValidationRejectsBadNesting) {
  detail::Schema schema = schema_of<Unnamed>();
  schema.back().depth = 5;
  EXPECT_THROW(validate_schema(schema), DamageError);
  schema.pop_back();
  EXPECT_THROW(validate_schema(schema), DamageError);
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define PAIR(Name, First, first, Second, second) \
  struct Name {                                  \
    First first{};                               \
    Second second{};                             \
    RECOUNT_FIELDS(first, second)                \
  }
// NOLINTEND(bugprone-macro-parentheses)

enum class Light : std::uint8_t { red, green };
constexpr auto names(Light /*unused*/) { return std::array{"red", "green"}; }
enum class Longer : std::uint8_t { red, green, amber };
constexpr auto names(Longer /*unused*/) { return std::array{"red", "green", "amber"}; }
enum class Shuffled : std::uint8_t { red, amber, green };
constexpr auto names(Shuffled /*unused*/) { return std::array{"red", "amber", "green"}; }

PAIR(Written, std::int32_t, low, std::int32_t, high);
PAIR(RenamedAndWider, std::int64_t, least, std::int64_t, high);
PAIR(Wider, std::int64_t, low, std::int64_t, high);
PAIR(Swapped, std::int32_t, high, std::int32_t, low);
PAIR(Unsigned, std::uint32_t, low, std::int32_t, high);

TEST(Schema, AllowsOnlyChangesThatKeepTheMeaning) {
  EXPECT_TRUE(can_read(schema_of<Wider>(), schema_of<Written>()));
  EXPECT_FALSE(can_read(schema_of<RenamedAndWider>(), schema_of<Written>()));
  EXPECT_FALSE(can_read(schema_of<Swapped>(), schema_of<Written>()));
  EXPECT_FALSE(can_read(schema_of<Unsigned>(), schema_of<Written>()));
  EXPECT_TRUE(can_read(schema_of<Longer>(), schema_of<Light>()));
  EXPECT_TRUE(can_read(schema_of<Light>(), schema_of<Longer>()));
  EXPECT_FALSE(can_read(schema_of<Shuffled>(), schema_of<Light>()));
  EXPECT_FALSE(can_read(schema_of<std::chrono::seconds>(), schema_of<std::chrono::minutes>()));
}

PAIR(Lamp, std::string, label, Shuffled, light);
PAIR(Lamps, std::vector<Lamp>, lamps, std::optional<Written>, range);
struct BareLamp {
  Light light{};
  RECOUNT_FIELDS(light)
  bool operator==(const BareLamp&) const = default;
};
PAIR(BareLamps, std::optional<Swapped>, range, std::vector<BareLamp>, lamps);

TEST(Schema, ConvertsByFieldNameAtAnyDepth) {
  const Conversion convert =
      Conversion::between(schema_of<Lamps>(), schema_of<BareLamps>()).value();
  EXPECT_EQ(convert.dropped_fields(), std::vector<std::string>{"lamps.label"});
  const auto converted = decode<BareLamps>(
      convert(encode(Lamps{{{"a", Shuffled::green}, {"b", Shuffled::red}}, Written{1, 2}})));
  EXPECT_TRUE(converted.lamps == (std::vector<BareLamp>{{Light::green}, {Light::red}}));
  EXPECT_EQ(converted.range.value().high, 2);
  EXPECT_THROW(std::ignore = convert(encode(Lamps{{{"a", Shuffled::amber}}, {}})), DamageError);
  EXPECT_FALSE(Conversion::between(schema_of<BareLamps>(), schema_of<Lamps>()));
}

}  // namespace
}  // namespace recount::core
