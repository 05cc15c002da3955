// Tests the sizes and durations that the command line accepts.
#include <chrono>
#include <cstdint>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <gmock/gmock.h>

#include <recount/error.hpp>

#include "engine/cli/size_option.hpp"
#include "engine/incident/text/duration.hpp"

namespace recount::test {
namespace {

using namespace std::chrono_literals;

TEST(SizeOption, UsesPowersOf1000UnlessTheUnitIsBinary) {
  const std::vector<std::pair<std::uint64_t, std::vector<std::string>>> units{
      {1, {"B", "b"}},
      {1'000, {"k", "K", "kB", "KB", "kb"}},
      {1'000'000, {"M", "MB"}},
      {1'000'000'000, {"G", "GB"}},
      {1'000'000'000'000, {"T", "TB"}},
      {1ULL << 10U, {"Ki", "KiB"}},
      {1ULL << 20U, {"Mi", "MiB"}},
      {1ULL << 30U, {"Gi", "GiB", "gib"}},
      {1ULL << 40U, {"Ti", "TiB"}}};
  for (const auto& [bytes, names] : units) {
    for (const std::string& name : names) {
      EXPECT_EQ(cli::size_in_bytes("0" + name), 0) << name;
      EXPECT_EQ(cli::size_in_bytes("1500" + name), 1500 * bytes) << name;
    }
  }
}

TEST(SizeOption, ReadsALeadingZeroAsDecimal) {
  EXPECT_EQ(cli::size_in_bytes("010MB"), 10'000'000);
  EXPECT_EQ(cli::size_in_bytes("09MB"), 9'000'000);
}

TEST(SizeOption, RefusesMalformedAndOverflowingSizes) {
  for (const char* text : {"", "500", "500 ", "MB", "-1B", "1.5GB", "0x10MB", "5XB", "lots",
                           "16777216Ti", "18446744073709551616B"})
    EXPECT_THROW(std::ignore = cli::size_in_bytes(text), UsageError) << text;
}

TEST(ParseDuration, AcceptsWhatGoAcceptsAndDays) {
  const std::vector<std::pair<std::string, Duration>> cases{
      {"0", 0s},
      {"+0", 0s},
      {"-0", 0s},
      {"10ns", 10ns},
      {"11us", 11us},
      {"12\xC2\xB5s", 12us},
      {"12\xCE\xBCs", 12us},
      {"300ms", 300ms},
      {"+5s", 5s},
      {"-5s", -5s},
      {"007m", 7min},
      {"1.5h", 90min},
      {".5s", 500ms},
      {"5.s", 5s},
      {"1.004s", 1004ms},
      {"1.9ns", 1ns},
      {"1h30m", 90min},
      {"10.5s4m", 4min + 10500ms},
      {"-2m3.4s", -(2min + 3400ms)},
      {"1h2m3s4ms5us6ns", 1h + 2min + 3s + 4ms + 5us + 6ns},
      {"52763797000ns", 52'763'797'000ns},
      {"0.3333333333333333333h", 20min},
      {"0.100000000000000000000h", 6min},
      {"9223372036854775807ns", Duration::max()},
      {"9223372036854775.807us", Duration::max()},
      {"2562047h47m16.854775807s", Duration::max()},
      {"-9223372036854775808ns", Duration::min()},
      {"2d", 48h},
      {"1.5d1h", 37h},
      {"36500d", 36'500 * 24h}};
  for (const auto& [text, expected] : cases)
    EXPECT_EQ(incident::parse_duration(text), expected) << text;
}

TEST(ParseDuration, RefusesMalformedText) {
  for (const char* text :
       {"",      "3",   "00",     "0.0",  "-",   "s",   ".",   ".s", "+.s", "--1s",
        "1h-5m", "1h5", "1.2.3s", "1e3s", "1 s", " 1s", "1s ", "1S", "1w",  "10:00"})
    EXPECT_EQ(incident::parse_duration(text), std::nullopt) << text;
}

TEST(ParseDuration, RefusesOverflow) {
  for (const char* text : {"9223372036854775808ns", "-9223372036854775809ns",
                           "9223372036854775.808us", "3000000h", "106752d", "2562047h48m",
                           "99999999999999999999ns", "-9223372036854775808ns9223372036854775808ns"})
    EXPECT_EQ(incident::parse_duration(text), std::nullopt) << text;
}

}  // namespace
}  // namespace recount::test
