#pragma once

// The tests under `when` in a spec.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/incident/specs/field_pattern.hpp"

namespace recount::incident {

struct FieldTest {
  enum class Check : std::uint8_t {
    one_of,
    none_of,
    contains,
    present,
    absent,
    less_than,
    greater_than,
    same_as,
    differs_from,
  };

  FieldPattern field;
  Check check{};
  std::vector<std::string> words;     // in lower case, for the first three checks
  bool lists_absence = false;         // the words include null, which stands for an absent field
  std::optional<FieldPattern> other;  // the field to compare with
  std::int64_t number = 0;            // what to compare with if there is no other field
};

// The outcome of some tests that must all hold.
struct TestOutcome {
  enum class Result : std::uint8_t {
    holds,
    fails,
    hidden,      // no test fails, but one needs a value that the import has hidden
    not_number,  // no test fails, but one compares a value that is not a whole number
  };

  Result result{};
  std::string path;  // the field that could not be read
};

[[nodiscard]] TestOutcome run_tests(std::span<const FieldTest> tests, const FieldScope& scope);

}  // namespace recount::incident
