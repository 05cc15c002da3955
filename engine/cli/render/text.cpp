#include "engine/cli/render/text.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include <fmt/format.h>
#include <simdjson.h>

namespace recount::cli {
namespace {

constexpr auto units = std::to_array<std::string_view>({"B", "kB", "MB", "GB", "TB"});

// True for C0 and C1 control characters, and for the Unicode characters that reorder text or break
// a line.
bool is_control(std::string_view character) {
  const auto between = [&](std::string_view low, std::string_view high) {
    return character >= low && character <= high;
  };
  return character < " " || between("\x7F", "\xC2\x9F") ||
         between("\xE2\x80\xA8", "\xE2\x80\xAE") || between("\xE2\x81\xA6", "\xE2\x81\xA9");
}

}  // namespace

bool is_printable_ascii(std::string_view text) {
  return std::ranges::all_of(text,
                             [](char character) { return character >= ' ' && character <= '~'; });
}

std::string escape_for_terminal(std::string_view text) {
  if (is_printable_ascii(text)) return std::string(text);
  std::string shown;
  while (!text.empty()) {
    const auto lead = static_cast<unsigned char>(text.front());
    std::string_view character =
        text.substr(0, static_cast<std::size_t>(std::max(1, std::countl_one(lead))));
    if (!is_control(character) && (lead < 0x80 || simdjson::validate_utf8(character))) {
      shown += character;
    } else {
      character = text.substr(0, 1);
      shown += lead == '\n' ? "\\n" : fmt::format("\\x{:02x}", lead);
    }
    text.remove_prefix(character.size());
  }
  return shown;
}

std::string abbreviate(std::string_view message, std::size_t width) {
  std::string line;
  for (const char character : message) {
    const bool is_blank = character == ' ' || character == '\n' || character == '\t';
    if (!is_blank || (!line.empty() && line.back() != ' ')) line += is_blank ? ' ' : character;
  }
  if (line.ends_with(' ')) line.pop_back();
  if (line.size() <= width) return line;
  // Cut at a space if there is one nearby, and never in the middle of a UTF-8 character.
  const auto boundary = [&](std::size_t at, std::size_t max_distance) {
    if (const std::size_t gap = line.find(' ', at); gap < at + max_distance) return gap;
    while (at > 0 && std::countl_one(static_cast<unsigned char>(line[at])) == 1) --at;
    return at;
  };
  const std::size_t head = boundary(width / 5, width / 10);
  return line.substr(0, head) + " [...]" +
         line.substr(boundary(line.size() - width + head, width / 3));
}

std::string format_second(Time time) {
  return format_time(std::chrono::floor<std::chrono::seconds>(time));
}

std::string format_number(std::uint64_t number) {
  return fmt::format("{}", fmt::group_digits(number));
}

std::string format_count(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", format_number(count), noun, count == 1 ? "" : "s");
}

std::string format_bytes(std::uint64_t bytes) {
  auto amount = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; amount >= 999.5 && unit + 1 < units.size(); ++unit) amount /= 1000;
  return fmt::format("{:.3g} {}", amount, units.at(unit));
}

std::string to_text(const core::Value& value) {
  if (const auto* number = std::get_if<std::int64_t>(&value)) return std::to_string(*number);
  const auto* text = std::get_if<std::string>(&value);
  return text != nullptr ? *text : "(none)";
}

std::string shell_quote(std::string_view text) {
  constexpr std::string_view safe =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+,-./:=@_";
  if (!text.empty() && text.find_first_not_of(safe) == std::string_view::npos)
    return std::string(text);
  std::string word = "'";
  for (const char character : text) word += character == '\'' ? "'\\''" : std::string(1, character);
  return word + '\'';
}

void warn(const Console& console, std::string_view warning) {
  console.err << "warning: " << escape_for_terminal(warning) << '\n';
}

}  // namespace recount::cli
