#include "engine/incident/text/duration.hpp"

#include <array>
#include <charconv>
#include <cstdint>
#include <utility>

namespace recount::incident {
namespace {

// The magnitude of the most negative Duration. The largest positive Duration is one less.
constexpr std::uint64_t max_nanoseconds = std::uint64_t{1} << 63U;

// Removes the first `length` characters from `text`, or all of them if there are fewer, and returns
// the removed characters.
std::string_view take_prefix(std::string_view& text, std::size_t length) {
  const std::string_view prefix = text.substr(0, length);
  text.remove_prefix(prefix.size());
  return prefix;
}

std::string_view take_digits(std::string_view& text) {
  return take_prefix(text, text.find_first_not_of("0123456789"));
}

std::optional<std::uint64_t> nanoseconds_in_unit(std::string_view name) {
  using namespace std::chrono_literals;
  constexpr auto units = std::to_array<std::pair<std::string_view, Duration>>({
      {"ns", 1ns},
      {"us", 1us},
      {"\xC2\xB5s", 1us},  // with the micro sign, U+00B5
      {"\xCE\xBCs", 1us},  // with the Greek letter mu, U+03BC
      {"ms", 1ms},
      {"s", 1s},
      {"m", 1min},
      {"h", 1h},
      {"d", 24h},
  });
  for (const auto& [unit_name, length] : units) {
    if (unit_name == name) return static_cast<std::uint64_t>(length.count());
  }
  return std::nullopt;
}

// Converts the digits after the decimal point. The arithmetic is the same as Go's, including its
// use of floating point, so that both round to the same nanosecond.
std::uint64_t nanoseconds_in_fraction(std::string_view digits, std::uint64_t unit) {
  std::uint64_t numerator = 0;
  double denominator = 1;
  for (const char digit : digits) {
    const auto value = static_cast<std::uint64_t>(digit - '0');
    if (numerator > (max_nanoseconds - value) / 10) break;  // further digits are insignificant
    numerator = numerator * 10 + value;
    denominator *= 10;
  }
  return static_cast<std::uint64_t>(static_cast<double>(numerator) *
                                    (static_cast<double>(unit) / denominator));
}

// Removes one number and its unit from the start of `text`, and returns their value in nanoseconds.
std::optional<std::uint64_t> take_duration_term(std::string_view& text) {
  const std::string_view whole = take_digits(text);
  std::string_view fraction;
  if (text.starts_with('.')) {
    text.remove_prefix(1);
    fraction = take_digits(text);
  }
  const std::optional<std::uint64_t> unit =
      nanoseconds_in_unit(take_prefix(text, text.find_first_of(".0123456789")));
  if (!unit || (whole.empty() && fraction.empty())) return std::nullopt;

  std::uint64_t count = 0;
  const std::errc error = std::from_chars(whole.begin(), whole.end(), count).ec;
  if (error == std::errc::result_out_of_range || count > max_nanoseconds / *unit)
    return std::nullopt;
  return count * *unit + nanoseconds_in_fraction(fraction, *unit);
}

}  // namespace

std::optional<Duration> parse_duration(std::string_view text) {
  const bool is_negative = text.starts_with('-');
  if (is_negative || text.starts_with('+')) text.remove_prefix(1);
  if (text == "0") return Duration::zero();

  const std::uint64_t limit = is_negative ? max_nanoseconds : max_nanoseconds - 1;
  std::uint64_t total = 0;
  do {
    const std::optional<std::uint64_t> term = take_duration_term(text);
    if (!term || *term > limit - total) return std::nullopt;
    total += *term;
  } while (!text.empty());
  // The negation is unsigned, because the magnitude of the most negative Duration has no int64_t.
  return Duration(static_cast<std::int64_t>(is_negative ? 0 - total : total));
}

}  // namespace recount::incident
