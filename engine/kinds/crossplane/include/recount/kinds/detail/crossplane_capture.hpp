#pragma once

// The parts of the `Observed` events of the Crossplane kinds. A host does not use these types.

#include <optional>
#include <string>
#include <vector>

#include <recount/kind.hpp>

namespace recount::crossplane::detail {

// The fields that a capture shows of a managed resource, a composite or a claim. The `Observed`
// events store it as `appearance`.
struct ObservedFields {
  std::optional<Generation> generation;
  bool paused = false;
  bool deleting = false;
  bool has_finalizer = false;       // has the finalizer of its own controller
  std::string role;                 // its name in its parent's composition
  std::vector<Condition> reported;  // the conditions in its status

  RECOUNT_FIELDS(generation, paused, deleting, has_finalizer, role, reported)
  bool operator==(const ObservedFields&) const = default;
};

// A child that the spec of a captured composite or claim references.
struct ChildReference {
  Name name;
  // Whether the capture would show the child if it existed. If not, its absence proves nothing.
  bool would_be_seen = false;

  RECOUNT_FIELDS(name, would_be_seen)
  bool operator==(const ChildReference&) const = default;
};

}  // namespace recount::crossplane::detail
