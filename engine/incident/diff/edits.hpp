#pragma once

// Works out how an object changed, field by field, and who changed it.

#include <map>
#include <string>
#include <vector>

#include "engine/incident/diff/field_managers.hpp"
#include "engine/incident/diff/field_map.hpp"
#include "engine/incident/query/object_archive.hpp"

namespace recount::incident {

// When one field was changed, and by whom.
struct Attribution {
  Stamp stamp;
  std::string author;
};

// One write to an object, or the sum of all the writes between two observations of the object.
struct Edit {
  Name name;
  Stamp stamp;
  // The users who may have made the edit, joined by " or ". If the capture has no users, these are
  // field managers. Empty if the author is unknown.
  std::string author;
  std::vector<FieldChange> fields;
  std::string summary;  // describes a change that `fields` cannot show
  std::vector<Citation> evidence;
  std::map<std::string, Attribution>
      // By field path. Filled in only if the authors come from field managers, which can differ
      // from field to field.
      attributions;
};

// Returns the edits that `entries` show, which must all be observations of one name. The first
// whole version is the starting point, and a new uid starts again. A write that changes several
// top-level sections, such as spec and status, gives one edit for each section.
[[nodiscard]] std::vector<Edit> edits_in(const ObjectArchive& archive,
                                         std::span<const ObjectArchive::Entry> entries);

// The edits that `observation` adds to those of the `earlier` observations of its name.
[[nodiscard]] std::vector<Edit> edits_made_by(const RawObject& observation,
                                              std::span<const RawObject> earlier);

// When one of the edit's fields was changed, and by whom.
[[nodiscard]] Attribution attribution_of(const Edit& edit, const FieldChange& field);

// Whether the edit changes the spec. Binding a Pod to a Node does not count.
[[nodiscard]] bool changes_spec(const Edit& edit);

}  // namespace recount::incident
