#pragma once

// How a composite or a claim judges what is beneath it.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <recount/context.hpp>
#include <recount/kinds/crossplane.hpp>

namespace recount::crossplane {

struct ChildState {
  Standing standing;
  bool lacks_readiness = false;  // it is not Crossplane's, and has no Ready condition
};

// The linked children, of all kinds.
[[nodiscard]] std::map<Name, ChildState> linked_children(const Context& context);

// What a capture shows of the children that an object names.
struct ChildReadiness {
  std::vector<std::string> unready;
  std::vector<std::string> unknown;
  bool seems_ready = true;  // going by reports for those that are unknown
  bool is_empty = true;
};

// Without references, it goes by those linked children that `belongs` accepts.
[[nodiscard]] ChildReadiness summarize_children(const Common& common, const Context& context,
                                                bool (*is_composed)(const Standing&));
// Sets Ready to Unknown.
void set_ready_unknown(Common& common, const ChildReadiness& readiness);

// Takes a sighting of a composite or a claim. Of its conditions only Synced is a fact.
void apply_observed_parent(Common& common, const detail::ObservedFields& observed,
                           const std::optional<std::vector<detail::ChildReference>>& references);
void track_child_presence(Common& common, const Name& child, bool is_present);

}  // namespace recount::crossplane
