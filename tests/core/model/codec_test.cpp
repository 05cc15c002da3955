#include <recount/detail/codec.hpp>

#include <gtest/gtest.h>

#include <recount/error.hpp>
#include <recount/sequence.hpp>
#include <recount/status.hpp>

namespace recount {
namespace {

using namespace std::literals;

TEST(Codec, WritesVarintsAndLengths) {
  EXPECT_EQ(encode(std::uint32_t{300}), "\xAC\x02");
  EXPECT_EQ(encode(std::int64_t{-2}), "\x03");
  EXPECT_EQ(encode("hi"s), "\x02hi");
  EXPECT_EQ(encode(std::vector<std::uint8_t>{7, 200}), "\x02\x07\xC8\x01");
  EXPECT_EQ(encode(std::optional<bool>()), "\x01");
  EXPECT_EQ(encode(std::optional(true)), "\x00\x01"s);
  EXPECT_EQ(encode(std::map<std::string, int>{{"a", 1}}),
            "\x01\x01"
            "a\x02");
}

TEST(Codec, RoundTripsExtremeValues) {
  for (const Time time : {Time::min(), Time(), Time::max()})
    EXPECT_EQ(decode<Time>(encode(time)), time);
  EXPECT_EQ(decode<Sequence>(encode(Sequence::last)), Sequence::last);
}

TEST(Codec, RejectsMalformedBytes) {
  EXPECT_THROW(std::ignore = decode<bool>("\x07"), DamageError);
  EXPECT_THROW(std::ignore = decode<Truth>("\x03"), DamageError);
  EXPECT_THROW(std::ignore = decode<std::uint8_t>("\xAC\x02"), DamageError);
  EXPECT_THROW(std::ignore = decode<std::int8_t>("\xAC\x02"), DamageError);
  EXPECT_THROW(std::ignore = decode<int>("\x01\x01"), DamageError);
  EXPECT_THROW(std::ignore = decode<int>(""), DamageError);
  EXPECT_THROW(std::ignore = decode<std::uint64_t>(std::string(10, '\xFF') + '\x01'), DamageError);
  const std::string a_gibibyte = encode(std::uint64_t{1} << 30U);
  EXPECT_THROW(std::ignore = decode<std::string>(a_gibibyte), DamageError);
  EXPECT_THROW(std::ignore = decode<std::vector<Status>>(a_gibibyte), DamageError);
}

TEST(Codec, TheBranchlessVarintReadsEveryLength) {
  for (unsigned bits = 0; bits < 64; ++bits) {
    for (const std::uint64_t value : {(1ULL << bits) - 1, 1ULL << bits}) {
      for (const std::string_view after : {""sv, "\xFF\xFF\xFF\xFF"sv, "\0\0\0"sv}) {
        const std::string bytes = encode(value) + std::string(after);
        journal::ByteReader reader(bytes);
        EXPECT_EQ(reader.wide_varint(), value);
        EXPECT_EQ(reader.rest(), after);
      }
    }
  }
}

std::string normalized(std::string_view text) {
  const std::optional<Time> time = parse_time(text);
  return time ? format_time(*time) : "no time";
}

TEST(Time, ReadsAnyFractionAndOffset) {
  EXPECT_EQ(normalized("2026-01-31T10:00:05Z"), "2026-01-31T10:00:05Z");
  EXPECT_EQ(normalized("2026-01-31 10:00:05.5"), "2026-01-31T10:00:05.500Z");
  EXPECT_EQ(normalized("2026-01-31T23:30:05.000000001-01:30"), "2026-02-01T01:00:05.000000001Z");
  EXPECT_EQ(normalized("2026-01-31T10:00:05+0530"), "2026-01-31T04:30:05Z");
  EXPECT_EQ(normalized("2024-03-01T00:00:00.123456+02:00"), "2024-02-29T22:00:00.123456Z");
}

TEST(Time, RejectsPlaceholdersAndMalformedTimes) {
  for (const char* text :
       {"", "<ts>", "0001-01-01T00:00:00Z", "1970-01-01T00:00:00Z", "2026-02-30T00:00:00Z",
        "2026-01-31T24:00:00Z", "2026-01-31T10:00:05+1", "2026-01-31T10:00:05Zed"}) {
    EXPECT_EQ(normalized(text), "no time") << text;
  }
}

}  // namespace
}  // namespace recount
