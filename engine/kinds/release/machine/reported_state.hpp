#pragma once

// Applies what a captured ClusterVersion's status and the cluster-version operator's log claim.
// These claims are kept in `Data::hearsay`, apart from the derived status.

#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "engine/kinds/release/machine/feature_gates.hpp"

namespace recount::release {

// Applies an observation of the ClusterVersion object: its spec, its history and its conditions.
void take_report(Data& data, const detail::VersionObserved& observed, const Context& context);
// These apply the log lines that say that a pass started, and that a pass ended.
void apply_logged_pass_start(Data& data, const ClusterVersion::PassStarted& started,
                             const Context& context);
void take_logged_end(Data& data, const detail::PassEnded& ended, const Context& context);

// Call this after a pass. It records the blockers that the reported status names but the capture
// does not contain.
void record_unseen_blockers(Data& data, const FeatureGates& features);
// Returns whether a pass without errors proves that the update has completed. In a capture it may
// not, for example because operators are missing.
[[nodiscard]] bool can_verify_completion(const Data& data);
// Returns whether the status or the log says that the update completed, and no fault is known to
// have blocked the pass at that time.
[[nodiscard]] bool is_reported_completion_credible(const Data& data, const FeatureGates& features);
// Returns whether the update in progress keeps the version of the previous history entry. The
// operators' versions then cannot show its progress.
[[nodiscard]] bool changes_only_image(const Data& data);

}  // namespace recount::release
