#pragma once

// The order of resourceVersions. The API calls them opaque, but an API server that is backed by
// etcd gives out decimal numbers that grow with every write.

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

namespace recount::capture {

// A key that sorts decimal resourceVersions of any length in numeric order. An empty version sorts
// first. The key refers to the text of `version`.
[[nodiscard]] inline std::pair<std::size_t, std::string_view> version_order(
    std::string_view version) {
  return {version.size(), version};
}

[[nodiscard]] inline bool is_older_version(std::string_view version, std::string_view other) {
  return version_order(version) < version_order(other);
}

// The same order as a number, for keys that must have a fixed size. Returns nothing unless
// `version` is a positive number that fits in 64 bits.
[[nodiscard]] inline std::optional<std::uint64_t> version_number(std::string_view version) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(version.begin(), version.end(), value);
  const bool is_valid = error == std::errc() && end == version.end() && value != 0;
  return is_valid ? std::optional(value) : std::nullopt;
}

}  // namespace recount::capture
