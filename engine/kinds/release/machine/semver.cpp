#include "engine/kinds/release/machine/semver.hpp"

#include <algorithm>
#include <charconv>
#include <ranges>
#include <tuple>

namespace recount::release {
namespace {

std::vector<std::string> dotted(std::string_view text) {
  std::vector<std::string> parts;
  for (const auto part : text | std::views::split('.'))
    parts.emplace_back(part.begin(), part.end());
  return parts;
}

std::optional<std::uint64_t> number_in(std::string_view text) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

// Numbers come before words.
auto rank_of(std::string_view identifier) {
  const std::optional<std::uint64_t> number = number_in(identifier);
  return std::tuple(!number, number, identifier);
}

}  // namespace

std::optional<SemVer> SemVer::parse(std::string_view text) {
  text = text.substr(0, text.find('+'));
  const std::size_t dash = text.find('-');
  const std::vector<std::string> core = dotted(text.substr(0, dash));
  if (core.size() != 3) return std::nullopt;
  const auto major = number_in(core[0]);
  const auto minor = number_in(core[1]);
  const auto patch = number_in(core[2]);
  if (!major || !minor || !patch) return std::nullopt;
  return SemVer{.major = *major,
                .minor = *minor,
                .patch = *patch,
                .prerelease = dotted(dash == std::string_view::npos ? "" : text.substr(dash + 1))};
}

bool SemVer::operator<(const SemVer& other) const {
  const auto core = [](const SemVer& version) {
    return std::tuple(version.major, version.minor, version.patch, version.prerelease.empty());
  };
  if (core(*this) != core(other)) return core(*this) < core(other);
  return std::ranges::lexicographical_compare(prerelease, other.prerelease, {}, rank_of, rank_of);
}

}  // namespace recount::release
