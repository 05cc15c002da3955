#pragma once

// Compares two stored objects field by field, including the values that are hidden.

#include <vector>

#include "engine/incident/diff/field_map.hpp"
#include "engine/incident/query/object_archive.hpp"

namespace recount::incident {

// The changes from `before_fields` to `after_fields`, which are fields of the two objects. That
// includes the fields that read the same, but whose hidden values differ or may differ. The changes
// are in order of path, except that those which are not certain come last.
[[nodiscard]] std::vector<FieldChange> changes_between(const RawObject& before,
                                                       const FieldMap& before_fields,
                                                       const RawObject& after,
                                                       const FieldMap& after_fields);

// The object with its values hidden, if they were kept and the values of `other` were not. Two
// objects can be compared only if both hide the same.
[[nodiscard]] RawObject hidden_like(const RawObject& object, const RawObject& other);

}  // namespace recount::incident
