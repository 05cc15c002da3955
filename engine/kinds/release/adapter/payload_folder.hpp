#pragma once

// Reads the manifests of an OpenShift release from a folder.

#include <cstddef>
#include <string>

#include <recount/kinds/payload.hpp>

#include "engine/capture/syntax/json.hpp"

namespace recount::release {

struct PayloadFolder {
  // {"version": ..., "manifests": [...]}. Each manifest keeps only the fields that a sync pass
  // needs. Journals store this JSON, so its member names must not change.
  std::string json;
  std::size_t left_out = 0;  // the number of manifests for other profiles or feature sets
};

// Reads the subfolders manifests/ and release-manifests/ if either exists, and otherwise the folder
// itself. Throws IoError if the folder cannot be read. Throws UsageError if it has no manifests or
// any file is malformed, because skipping a manifest would shift the position of every later one.
[[nodiscard]] PayloadFolder read_payload_folder(const std::string& folder);
// Takes the parsed form of `PayloadFolder::json`.
[[nodiscard]] Payload payload_from_json(capture::Json json);

// Reads `status.versions` of a ClusterOperator.
[[nodiscard]] Versions read_versions(capture::Json cluster_operator);
// Returns the label openshift.io/run-level, or an empty string if the object has none.
[[nodiscard]] std::string run_level_label_of(capture::Json object);

}  // namespace recount::release
