#pragma once

// Parses and orders semantic versions, such as "4.15.0-rc.1".

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace recount::release {

// A semantic version without its build metadata, which does not affect the order.
struct SemVer {
  std::uint64_t major = 0;
  std::uint64_t minor = 0;
  std::uint64_t patch = 0;
  std::vector<std::string> prerelease;

  // Returns nothing unless the text starts with three numbers that are separated by dots.
  [[nodiscard]] static std::optional<SemVer> parse(std::string_view text);

  [[nodiscard]] bool same_minor(const SemVer& other) const {
    return major == other.major && minor == other.minor;
  }
  bool operator<(const SemVer& other) const;
};

}  // namespace recount::release
