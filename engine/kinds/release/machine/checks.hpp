#pragma once

// Whether an upgrade may begin.

#include <optional>
#include <string>

#include "engine/kinds/release/machine/feature_gates.hpp"

namespace recount::release {

// Why the ClusterVersion has Upgradeable=False, if it has.
[[nodiscard]] std::optional<Objection> why_not_upgradeable(const Data& data, Mode mode,
                                                           const FeatureGates& features);

// Whether something other than the present target is asked for.
[[nodiscard]] bool has_pending_request(const Data& data);
// Null if there is none for that version.
[[nodiscard]] const ClusterVersion::PayloadLoaded* find_loaded_payload(const Data& data,
                                                                       const std::string& version);
// What the checks find against the request, force or no force. Empty if they pass.
[[nodiscard]] std::string failed_checks(const Data& data, Mode mode, const FeatureGates& features);
// Why the standing request is turned down, with the step as its reason.
[[nodiscard]] std::optional<Objection> check_request(const Data& data, Mode mode,
                                                     const FeatureGates& features);

}  // namespace recount::release
