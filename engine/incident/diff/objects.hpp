#pragma once

// Questions about the captured objects themselves. They throw UsageError for a selection that is
// ambiguous or unknown, and for a journal that a host wrote, which holds no objects.

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "engine/incident/diff/edits.hpp"
#include "engine/incident/query/moment.hpp"
#include "engine/incident/query/selection.hpp"

namespace recount::incident {

struct ObjectAnswer {
  Name name;
  std::string json;  // with its secrets hidden
  std::vector<std::string> warnings;
};

// The selection must be of one object, which exists at that moment.
[[nodiscard]] ObjectAnswer object_at(const journal::Journal& journal, const Selection& selection,
                                     const Moment& moment);

struct ObjectDiff {
  enum class Type : std::uint8_t { created, first_seen, changed, removed, missing };
  friend constexpr auto names(Type /*unused*/) {
    return std::array{"created", "first seen", "changed", "removed", "missing"};
  }
  // With the last edit that touched it.
  struct Field {
    FieldChange change;
    Stamp stamp;
    std::string author;
    std::vector<Citation> evidence;
  };

  Name name;
  std::string uid;
  Type type{};
  Stamp stamp;  // these three are of the creation or removal, or else of the last edit
  std::string author;
  std::vector<Citation> evidence;
  std::vector<Field> fields;
};

// What is different at `until`, in order of name. What came and went in between is not.
[[nodiscard]] std::vector<ObjectDiff> differences_between(const journal::Journal& journal,
                                                          const Selection& selection,
                                                          const Moment& since, const Moment& until);

}  // namespace recount::incident
