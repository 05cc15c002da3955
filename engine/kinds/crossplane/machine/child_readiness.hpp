#pragma once

// Works out whether the children of a composite or a claim are ready.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <recount/context.hpp>
#include <recount/kinds/crossplane.hpp>

namespace recount::crossplane {

// What a parent knows about one child.
struct ChildState {
  Standing standing;
  // Whether nothing shows the child's readiness. Either the child is not a Crossplane object and
  // has no Ready condition, or the capture lacks it.
  bool lacks_readiness = false;
};

// Returns the linked children of all kinds.
[[nodiscard]] std::map<Name, ChildState> linked_children(const Context& context);

// The combined readiness of the children of a captured composite or claim. A child is listed by its
// name in the composition if it has one, and otherwise by its object name.
struct ChildReadiness {
  std::vector<std::string> unready;
  std::vector<std::string> unknown;
  bool seems_ready = true;  // all are ready, if reported statuses decide for the unknown ones
  bool is_empty = true;     // there are no children
};

// Summarizes the children that the parent references. If the parent has no list of references,
// summarizes the linked children for which `is_composed` returns true.
[[nodiscard]] ChildReadiness summarize_children(const Common& common, const Context& context,
                                                bool (*is_composed)(const Standing&));
// Sets Ready to Unknown, with a message that says what the capture does not show.
void set_ready_unknown(Common& common, const ChildReadiness& readiness);

// Applies an observation of a composite or a claim. Only the Synced condition is copied from the
// reported status, because Ready is derived from the children.
void apply_observed_parent(Common& common, const detail::ObservedFields& observed,
                           const std::optional<std::vector<detail::ChildReference>>& references);
// Keeps `Common::departed` up to date when a child appears or is removed.
void track_child_presence(Common& common, const Name& child, bool is_present);

}  // namespace recount::crossplane
