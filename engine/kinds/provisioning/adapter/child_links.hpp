#pragma once

// How a request, its children and its template find each other in a capture. Few of them have owner
// references.

#include <recount/kinds/provisioning_request.hpp>

#include "engine/capture/adapter/kind_adapter.hpp"

namespace recount::provisioning {

// Where the request keeps its cluster's name and its clocks.
[[nodiscard]] capture::Json cluster_details(capture::Json request);
[[nodiscard]] bool is_root_policy(capture::Json policy);

[[nodiscard]] std::vector<Name> children_of_request(const Name& name, capture::Json request);
[[nodiscard]] std::vector<Name> aliases_of_hardware(const Name& name, capture::Json hardware);
[[nodiscard]] std::vector<Name> aliases_of_policy(const Name& name, capture::Json policy);
// The one that a child's labels name.
[[nodiscard]] std::optional<Name> request_from_labels(capture::Json child);

}  // namespace recount::provisioning
