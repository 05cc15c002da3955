#pragma once

// Links a request to its children in a capture. Few of the children have owner references, so the
// links come from labels, annotations and the names in the request's status.

#include <recount/kinds/provisioning_request.hpp>

#include "engine/capture/adapter/kind_adapter.hpp"

namespace recount::provisioning {

// Returns the part of a request's status that holds its cluster's name and the start times of its
// limits. Releases differ in where they put it.
[[nodiscard]] capture::Json cluster_details(capture::Json request);
[[nodiscard]] bool is_root_policy(capture::Json policy);

// Returns the names of a request's children. Some are aliases, which match any child that lists the
// same alias.
[[nodiscard]] std::vector<Name> children_of_request(const Name& name, capture::Json request);
// These return the aliases under which a request can refer to the child.
[[nodiscard]] std::vector<Name> aliases_of_hardware(const Name& name, capture::Json hardware);
[[nodiscard]] std::vector<Name> aliases_of_policy(const Name& name, capture::Json policy);
// Returns the request that a child's labels name, if they name one.
[[nodiscard]] std::optional<Name> request_from_labels(capture::Json child);

}  // namespace recount::provisioning
