#pragma once

// The counters and warnings that an import reports.

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace recount::capture {

// The reasons for skipping a record that several stages of an import share. Users see these texts,
// and they are keys in the JSON output.
inline constexpr std::string_view reason_duplicate = "a duplicate";
inline constexpr std::string_view reason_bad_record = "a bad record";
inline constexpr std::string_view reason_unknown_object =
    "about an object that the capture does not show";
inline constexpr std::string_view reason_content_not_logged =
    "a change whose content was not logged";

// What happened to the records of an import. Every record that is read is either kept or skipped.
struct ImportStats {
  static constexpr std::size_t max_warnings = 1000;

  std::uint64_t kept = 0;
  std::map<std::string, std::uint64_t, std::less<>> skipped;  // a count for each reason
  std::vector<std::string> warnings;
  // The number of warnings after the first `max_warnings`. Their text is not kept.
  std::uint64_t dropped_warnings = 0;

  void skip(std::string_view reason) { ++skipped[std::string(reason)]; }

  void warn(std::string warning) {
    if (warnings.size() < max_warnings) {
      warnings.push_back(std::move(warning));
    } else {
      ++dropped_warnings;
    }
  }

  [[nodiscard]] std::uint64_t read() const {
    std::uint64_t records = kept;
    for (const auto& [reason, count] : skipped) records += count;
    return records;
  }
};

}  // namespace recount::capture
