#include "engine/kinds/release/machine/semver.hpp"

#include <algorithm>
#include <charconv>
#include <ranges>
#include <tuple>

namespace recount::release {
namespace {

std::vector<std::string> split_at_dots(std::string_view text) {
  std::vector<std::string> parts;
  for (const auto part : text | std::views::split('.'))
    parts.emplace_back(part.begin(), part.end());
  return parts;
}

std::optional<std::uint64_t> parse_number(std::string_view text) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

// In SemVer, numeric identifiers sort before alphanumeric ones.
auto prerelease_sort_key(std::string_view identifier) {
  const std::optional<std::uint64_t> number = parse_number(identifier);
  return std::tuple(!number, number, identifier);
}

}  // namespace

std::optional<SemVer> SemVer::parse(std::string_view text) {
  text = text.substr(0, text.find('+'));
  const std::size_t dash = text.find('-');
  const std::vector<std::string> core = split_at_dots(text.substr(0, dash));
  if (core.size() != 3) return std::nullopt;
  const auto major = parse_number(core[0]);
  const auto minor = parse_number(core[1]);
  const auto patch = parse_number(core[2]);
  if (!major || !minor || !patch) return std::nullopt;
  return SemVer{
      .major = *major,
      .minor = *minor,
      .patch = *patch,
      .prerelease = split_at_dots(dash == std::string_view::npos ? "" : text.substr(dash + 1))};
}

bool SemVer::operator<(const SemVer& other) const {
  const auto core = [](const SemVer& version) {
    return std::tuple(version.major, version.minor, version.patch, version.prerelease.empty());
  };
  if (core(*this) != core(other)) return core(*this) < core(other);
  return std::ranges::lexicographical_compare(prerelease, other.prerelease, {}, prerelease_sort_key,
                                              prerelease_sort_key);
}

}  // namespace recount::release
