#pragma once

// Describes a part of an object that a machine compares with a part of another object.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <recount/name.hpp>

#include "engine/capture/syntax/json.hpp"

namespace recount::capture {

// What an object shows about one of its parts, apart from the part's content. It lets an import
// recognise a part that another import has stored with its values hidden.
struct PartEvidence {
  // Parts in one namespace that share any of these are equal.
  std::vector<std::string> marks;
  // Set if only one object is created for each content: the name of that object.
  std::string sole_holder;
  // Whether the marks change when the content does, and otherwise stay. Two parts that both have
  // such marks, and share none, are taken to differ.
  bool has_revision = false;
};

// A part such as a pod template. It may hold hidden values, so no hash of it is stored. Its events
// carry a PartId instead, which `ObservedObject::part_id` gives.
struct ComparedPart {
  // Only parts of one role are compared. It is also the name of the event's field for the PartId.
  std::string_view role;
  // The value that contains the part, or no value if the object has no such part. It is called for
  // the objects of every kind.
  Json (*find)(const Name& name, Json object) = nullptr;
  // Hashes the part. The hashes of two parts must be equal exactly if the machine should find the
  // parts equal.
  std::uint64_t (*hash)(const Name& name, Json object) = nullptr;
  // Optional. An object's generation always counts as evidence.
  PartEvidence (*evidence)(const Name& name, Json object) = nullptr;
};

// In journal format 1, the PartId for this role is `Observation::template_hash`. For any other
// role, it is the hash of the stored part.
inline constexpr std::string_view pod_template_role = "pod_template";

}  // namespace recount::capture
