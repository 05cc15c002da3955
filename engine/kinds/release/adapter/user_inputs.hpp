#pragma once

// Converts the flags --payload and --level into observations of the ClusterVersion, and those
// observations into events. An observation holds the input as JSON, which the journal stores.

#include <vector>

#include <recount/kinds/cluster_version.hpp>

#include "engine/capture/kube/observation.hpp"
#include "engine/kinds/family.hpp"

namespace recount::release {

// The name of a cluster's only ClusterVersion.
[[nodiscard]] inline Name cluster_version_name() {
  return make_name(ClusterVersion::kind, "", "version");
}

// Returns one observation for each payload folder, then one for all the run levels if there are
// any. Throws Error if a folder is not a valid payload or a level is malformed.
[[nodiscard]] std::vector<capture::Observation> read_user_inputs(const kinds::UserInputs& inputs);

// Takes the JSON of an observation that `read_user_inputs` returned.
[[nodiscard]] capture::EncodedEvent event_for_user_input(capture::Json json);

}  // namespace recount::release
