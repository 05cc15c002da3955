#pragma once

// What an observed ClusterVersion takes from its reports and from its operator's log.

#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "engine/kinds/release/machine/feature_gates.hpp"

namespace recount::release {

void take_report(Data& data, const ClusterVersion::Observed& observed, const Context& context);
void apply_logged_pass_start(Data& data, const ClusterVersion::PassStarted& started,
                             const Context& context);
void take_logged_end(Data& data, const ClusterVersion::PassEnded& ended, const Context& context);

// After a pass: notes what is said to hold it that it could not see.
void record_unseen_blockers(Data& data, const FeatureGates& features);
// Whether a clean pass proves that the update is over.
[[nodiscard]] bool can_verify_completion(const Data& data);
// Whether it is said to have completed, and no gate is known to have been shut at that time.
[[nodiscard]] bool is_reported_completion_credible(const Data& data, const FeatureGates& features);
// Whether only the image differs from the entry before, so that versions prove nothing.
[[nodiscard]] bool changes_only_image(const Data& data);

}  // namespace recount::release
