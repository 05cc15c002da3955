#pragma once

// The gate rules: what an operator must report before a pass continues past its manifest.

#include <optional>
#include <span>
#include <string>

#include "engine/kinds/release/machine/feature_gates.hpp"

namespace recount::release {

// The reasons for which a gate can fail.
inline constexpr std::string_view no_versions = "ClusterOperatorNoVersions";
inline constexpr std::string_view not_available = "ClusterOperatorNotAvailable";
inline constexpr std::string_view degraded = "ClusterOperatorDegraded";
inline constexpr std::string_view updating = "ClusterOperatorUpdating";

// Returns why the gate at `position` fails, or nothing if it passes.
[[nodiscard]] std::optional<Fault> check_gate(const Data& data, std::size_t position, Mode mode,
                                              const FeatureGates& features);
// Returns whether the gate is waiting for a version, even if it also fails for another reason.
[[nodiscard]] bool awaits_version(const Data& data, const Manifest& gate, Mode mode,
                                  const FeatureGates& features);
// Returns one reason and one message for all the operators whose gates fail for `reason`. Both are
// in the plural if there are several operators.
[[nodiscard]] Objection summarize_gate_faults(std::string_view reason,
                                              const std::set<std::string>& operators);

}  // namespace recount::release
