#pragma once

// How objects changed, field by field, and who changed them.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/incident/evidence.hpp"

namespace recount::incident {

// Every plain value of an object, as JSON, by a path such as "spec.containers[web].args[0]". An
// item of a list goes by its name or type, if each has its own.
using Leaves = std::map<std::string, std::string>;

// Without what changes with every write. `path` is that of `value`.
[[nodiscard]] Leaves leaves_of(capture::Json value, const std::string& path = {});

struct FieldChange {
  std::string path;
  std::optional<std::string> from;  // JSON; nothing if the field is absent
  std::optional<std::string> to;
};

[[nodiscard]] std::vector<FieldChange> changes_between(const Leaves& before, const Leaves& after);

// One write, or all that happened between two sightings.
struct Edit {
  Name name;
  Stamp stamp;
  std::string author;  // the users, or else field managers, that it may be; empty if unknown
  std::vector<FieldChange> fields;
  std::string summary;  // of what the fields cannot show
  std::vector<Citation> evidence;
};

// The field manager that last wrote to "spec", "status" or "metadata", and when.
[[nodiscard]] std::pair<std::string, std::optional<Time>> last_manager(capture::Json object,
                                                                       std::string_view section);

// The edits that those observations of one name show, from the first whole version on. A write that
// changes several sections gives an edit for each.
[[nodiscard]] std::vector<Edit> edits_in(const Evidence& evidence,
                                         std::span<const Evidence::Entry> entries);

[[nodiscard]] bool changes_spec(const Edit& edit);

}  // namespace recount::incident
