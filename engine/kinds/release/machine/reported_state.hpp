#pragma once

// What an observed ClusterVersion takes from its reports and from its operator's log.

#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "engine/kinds/release/machine/feature_gates.hpp"

namespace recount::release {

void take_report(Data& data, const ClusterVersion::Observed& seen, const Context& context);
void take_logged_start(Data& data, const ClusterVersion::PassStarted& started,
                       const Context& context);
void take_logged_end(Data& data, const ClusterVersion::PassEnded& ended, const Context& context);

// After a pass: notes what is said to hold it that it could not see.
void weigh_hearsay(Data& data, const FeatureGates& ways);
// Whether a clean pass proves that the update is over.
[[nodiscard]] bool can_see_completion(const Data& data);
// Whether it is said to have completed, and no gate is known to have been shut at that time.
[[nodiscard]] bool has_credible_claim(const Data& data, const FeatureGates& ways);
// Whether only the image differs from the entry before, so that versions prove nothing.
[[nodiscard]] bool changes_only_image(const Data& data);

}  // namespace recount::release
