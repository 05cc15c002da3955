#pragma once

// Tells an import how to recognise the pod template that a Deployment shares with a ReplicaSet.

#include <span>

#include <recount/kinds/workload.hpp>

#include "engine/capture/adapter/kind_adapter.hpp"

namespace recount::workload {

[[nodiscard]] std::span<const capture::ComparedPart> pod_template_part();

// The revision annotation of a Deployment or a ReplicaSet.
[[nodiscard]] capture::Json revision_annotation(capture::Json object);

[[nodiscard]] TemplateId template_id(const capture::ObservedObject& observed);

}  // namespace recount::workload
