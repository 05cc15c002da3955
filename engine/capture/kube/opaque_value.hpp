#pragma once

// What recount keeps of a hidden value, so that it can tell whether the value has changed.

#include <cstdint>
#include <string>

namespace recount::capture {

// A set of values that can be compared with each other. A journal stores a series for the hidden
// values that one import read for one object. `unknown` values cannot be compared at all.
enum class Series : std::uint64_t { unknown };

// Stands for a value. Two values of one series are equal exactly if their ids are equal.
//
// Until it is written, a value is provisional. Its id may then be a digest, under a key that only
// this process has. The ObservationWriter replaces that id by a number of first appearance, which
// says nothing about the value.
struct OpaqueValue {
  static constexpr std::uint64_t provisional_bit = 1ULL << 63U;

  Series series{};
  std::uint64_t id = 0;

  [[nodiscard]] bool is_provisional() const {
    return (static_cast<std::uint64_t>(series) & provisional_bit) != 0;
  }
  [[nodiscard]] bool is_comparable_with(const OpaqueValue& other) const {
    return series == other.series && series != Series::unknown;
  }

  void serialize(auto& archive) { archive(series, id); }
  auto operator<=>(const OpaqueValue&) const = default;
};

// Identifies a part of an object that machines compare, such as a pod template. It is the number of
// the record at which the journal first saw that content.
enum class PartId : std::uint64_t {};
// All the PartIds of a journal can be compared, whichever import wrote them.
inline constexpr Series series_of_part_ids{1};

// The identity of one compared part of an object. See `ComparedPart`.
struct PartValue {
  std::string role;
  OpaqueValue value;

  void serialize(auto& archive) { archive(role, value); }
};

// Why a journal holds values that an import would hide by default.
struct ClearValues {
  bool are_kept = false;         // some were stored with --keep-values
  bool are_of_format_1 = false;  // some were stored by release 1.0, which hid less

  void serialize(auto& archive) { archive(are_kept, are_of_format_1); }
};

}  // namespace recount::capture
