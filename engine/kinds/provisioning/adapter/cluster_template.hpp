#pragma once

// Reads the parts of a request's spec that come from its ClusterTemplate: the namespace of its
// policies, and the time limits in the template's ConfigMaps.

#include <string>
#include <vector>

#include <recount/kinds/provisioning_request.hpp>

#include "engine/capture/adapter/kind_adapter.hpp"

namespace recount::provisioning {

// Returns the name of the ClusterTemplate that a request refers to.
[[nodiscard]] std::string template_name(capture::Json request);

// Returns what the inventory must remember about a ClusterTemplate or a ConfigMap for `read_spec`.
// Other objects have no such facts.
[[nodiscard]] std::vector<capture::Fact> template_facts(const Name& name, capture::Json object);

// Reads a request's spec. If the capture lacks the template, the policy namespace and the time
// limits stay unset.
[[nodiscard]] Request::Spec read_spec(const capture::ObservedObject& request);

}  // namespace recount::provisioning
