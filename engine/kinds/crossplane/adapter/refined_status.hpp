#pragma once

// The derived status of a captured Crossplane resource, corrected by what its machine cannot see:
// the composition, composed resources of other kinds, and conditions besides Ready and Synced.

#include <optional>
#include <string>
#include <vector>

#include "engine/incident/query/cluster_view.hpp"
#include "engine/incident/query/detail.hpp"

namespace recount::crossplane {

[[nodiscard]] Status refined_status(const incident::ResourceView& resource);

// A condition other than Ready, Synced and Responsive that shows a failure.
[[nodiscard]] std::optional<incident::ObservedHealth> other_failure(
    const incident::ResourceView& resource);

// Whether a composition's own checks find the resource ready, while the resource has no verdict
// from its provider. Such a resource stays without Ready=True for ever. If the
// checks cannot be run, the composite's reported Ready decides.
[[nodiscard]] bool is_ready_by_checks_only(const incident::ResourceView& resource);

// What to tell the reader of a composite with Responsive=False. Empty for any other resource.
[[nodiscard]] std::string throttling_note(const incident::ResourceView& resource);

// These make `status` show the refined status.
[[nodiscard]] std::vector<incident::Detailer> detailers();

}  // namespace recount::crossplane
