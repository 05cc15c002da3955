#include <recount/time.hpp>

#include <algorithm>

#include <fmt/core.h>

namespace recount {
namespace {

namespace chrono = std::chrono;

bool is_digit(char character) { return character >= '0' && character <= '9'; }

// Whether the text starts with the pattern, in which 0 stands for any digit.
bool starts_with_pattern(std::string_view text, std::string_view pattern) {
  return std::ranges::equal(text.substr(0, pattern.size()), pattern, [](char actual, char wanted) {
    return wanted == '0' ? is_digit(actual) : actual == wanted;
  });
}

int digits(std::string_view text, std::size_t offset, std::size_t count) {
  int value = 0;
  for (const char digit : text.substr(offset, count)) value = value * 10 + (digit - '0');
  return value;
}

// Consumes a fraction of a second, such as ".25", from the start of the text, if there is one.
Duration take_fraction(std::string_view& text) {
  Duration fraction{};
  if (!starts_with_pattern(text, ".0")) return fraction;
  text.remove_prefix(1);
  for (Duration unit = chrono::milliseconds(100); starts_with_pattern(text, "0"); unit /= 10) {
    fraction += unit * (text.front() - '0');
    text.remove_prefix(1);
  }
  return fraction;
}

std::optional<chrono::minutes> zone_offset(std::string_view zone) {
  if (zone.empty() || zone == "Z" || zone == "z") return chrono::minutes(0);
  const std::string_view pattern = zone.size() == 5 ? "0000" : "00:00";
  if (zone.size() != pattern.size() + 1 || (zone[0] != '+' && zone[0] != '-') ||
      !starts_with_pattern(zone.substr(1), pattern)) {
    return std::nullopt;
  }
  const int hours = digits(zone, 1, 2);
  const int minutes = digits(zone, zone.size() - 2, 2);
  if (hours > 23 || minutes > 59) return std::nullopt;
  return chrono::minutes(hours * 60 + minutes) * (zone[0] == '-' ? -1 : 1);
}

}  // namespace

std::string format_time(Time time) {
  // Round to seconds first, because the midnight before Time::min() would overflow in nanoseconds.
  const auto second = chrono::floor<chrono::seconds>(time);
  const auto day = chrono::floor<chrono::days>(second);
  const chrono::year_month_day date(day);
  const chrono::hh_mm_ss clock(second - day);
  constexpr std::int64_t billion = 1'000'000'000;
  std::string fraction =
      fmt::format(".{:09}", (time.time_since_epoch().count() % billion + billion) % billion);
  while (fraction.ends_with("000")) fraction.resize(fraction.size() - 3);
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}{}Z", int{date.year()},
                     unsigned{date.month()}, unsigned{date.day()}, clock.hours().count(),
                     clock.minutes().count(), clock.seconds().count(),
                     fraction == "." ? "" : fraction);
}

std::optional<Time> parse_time(std::string_view text) {
  if (!starts_with_pattern(text, "0000-00-00T00:00:00") &&
      !starts_with_pattern(text, "0000-00-00t00:00:00") &&
      !starts_with_pattern(text, "0000-00-00 00:00:00")) {
    return std::nullopt;
  }
  const int year = digits(text, 0, 4);
  const chrono::year_month_day date = chrono::year(year) / digits(text, 5, 2) / digits(text, 8, 2);
  const int hour = digits(text, 11, 2);
  const int minute = digits(text, 14, 2);
  const int second = digits(text, 17, 2);
  text.remove_prefix(19);
  const Duration fraction = take_fraction(text);
  const std::optional<chrono::minutes> offset = zone_offset(text);
  if (year < 1971 || year > 2199 || !date.ok() || hour > 23 || minute > 59 || second > 60 ||
      !offset) {
    return std::nullopt;
  }
  return chrono::sys_days(date) + chrono::seconds((hour * 60 + minute) * 60 + second) + fraction -
         *offset;
}

}  // namespace recount
