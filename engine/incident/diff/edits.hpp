#pragma once

// How objects changed, field by field, and who changed them.

#include <map>
#include <string>
#include <vector>

#include "engine/incident/diff/field_managers.hpp"
#include "engine/incident/diff/field_map.hpp"
#include "engine/incident/query/object_archive.hpp"

namespace recount::incident {

struct Attribution {
  Stamp stamp;
  std::string author;
};

// One write, or all that happened between two sightings.
struct Edit {
  Name name;
  Stamp stamp;
  std::string author;  // the users, or else field managers, that it may be; empty if unknown
  std::vector<FieldChange> fields;
  std::string summary;  // of what the fields cannot show
  std::vector<Citation> evidence;
  std::map<std::string, Attribution>
      attributions;  // by path, where field managers tell the fields apart
};

// The edits that those observations of one name show, from the first whole version on. A write that
// changes several sections gives an edit for each.
[[nodiscard]] std::vector<Edit> edits_in(const ObjectArchive& archive,
                                         std::span<const ObjectArchive::Entry> entries);

[[nodiscard]] bool changes_spec(const Edit& edit);

}  // namespace recount::incident
