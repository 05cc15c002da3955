#pragma once

// Reads the manifests of a release from a folder.

#include <cstddef>
#include <string>

#include <recount/kinds/payload.hpp>

#include "engine/capture/syntax/json.hpp"

namespace recount::release {

struct PayloadFolder {
  // {"version": ..., "manifests": [...]}, with no more of each object than a pass needs.
  std::string json;
  std::size_t left_out = 0;  // they are for other profiles or feature sets
};

// Throws UsageError for a file that is not whole, since a gap would misplace all that follows.
[[nodiscard]] PayloadFolder read_payload_folder(const std::string& folder);
[[nodiscard]] Payload payload_from_json(capture::Json json);

[[nodiscard]] Versions read_versions(capture::Json cluster_operator);
[[nodiscard]] std::string run_level_label_of(capture::Json object);

}  // namespace recount::release
