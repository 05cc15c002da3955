#pragma once

// Keeps `Data::refusals`, the manifests that a host or a log has reported as failed.

#include <optional>
#include <string>
#include <vector>

#include "engine/kinds/release/machine/feature_gates.hpp"

namespace recount::release {

void note_refusal(Data& data, const ClusterVersion::ManifestFailed& failed, const Context& context);
// Ignores the failure of a gate if it may only lag behind the operator's own status.
void note_logged_failure(Data& data, const detail::FailureLogged& failure, const Context& context);
// Forgets a FailureLogged about `object`, once the capture has newer facts about that object.
void forget_logged_failure(Data& data, const Name& object);

// Returns the faults of the latest pass. If the release is unknown, there is no pass, and these are
// the faults that the log names.
[[nodiscard]] std::vector<Fault> known_faults(const Data& data);

}  // namespace recount::release
