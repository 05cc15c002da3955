#include "engine/cli/size_option.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>

#include <fmt/core.h>
#include <CLI/CLI.hpp>

#include <recount/error.hpp>

namespace recount::cli {
namespace {

UsageError invalid_size(const std::string& text) {
  return UsageError(fmt::format(
      "--keep-size: \"{}\" is not a size; write a whole number and a unit, such as 800kB, 1500MB "
      "or 2Gi",
      text));
}

}  // namespace

// CLI11 applies the unit, but the number is read here. CLI11 would read "010MB" as octal, and would
// accept "-1B", "MB" and a bare "500". A mistyped size must not decide how much history is deleted.
std::uint64_t size_in_bytes(const std::string& text) try {
  std::uint64_t number = 0;
  const char* const end = text.data() + text.size();
  const auto [unit_start, error] = std::from_chars(text.data(), end, number);
  const std::string unit(unit_start, end);
  const auto is_letter = [](unsigned char character) { return std::isalpha(character) != 0; };
  if (error != std::errc() || unit.empty() || !std::ranges::all_of(unit, is_letter))
    throw invalid_size(text);

  // The validator replaces `size` with the number of bytes.
  std::string size = std::to_string(number) + unit;
  if (!CLI::AsSizeValue(/*kb_is_1000=*/true)(size).empty()) throw invalid_size(text);
  return std::stoull(size);
} catch (const CLI::ValidationError&) {
  throw invalid_size(text);
}

}  // namespace recount::cli
