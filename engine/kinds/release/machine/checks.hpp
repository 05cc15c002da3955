#pragma once

// The checks that decide whether a requested upgrade may begin.

#include <optional>
#include <string>

#include "engine/kinds/release/machine/feature_gates.hpp"

namespace recount::release {

// Returns the reason and the message for Upgradeable=False, or nothing if the cluster is
// upgradeable.
[[nodiscard]] std::optional<Objection> why_not_upgradeable(const Data& data, Mode mode,
                                                           const FeatureGates& features);

// Returns whether the latest request differs from the current target.
[[nodiscard]] bool has_pending_request(const Data& data);
// Returns the payload that was loaded for `version`, or else the payload that names no version.
// Returns null if there is neither.
[[nodiscard]] const ClusterVersion::PayloadLoaded* find_loaded_payload(const Data& data,
                                                                       const std::string& version);
// Describes the checks that the request fails, even if it is forced. Returns an empty string if all
// checks pass.
[[nodiscard]] std::string failed_checks(const Data& data, Mode mode, const FeatureGates& features);
// Returns why the pending request is rejected, with the step that failed as the reason. Returns
// nothing if no request is pending or nothing speaks against it.
[[nodiscard]] std::optional<Objection> check_request(const Data& data, Mode mode,
                                                     const FeatureGates& features);

}  // namespace recount::release
