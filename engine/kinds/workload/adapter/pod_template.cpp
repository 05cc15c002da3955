#include "engine/kinds/workload/adapter/pod_template.hpp"

#include <array>

#include <fmt/core.h>

#include "engine/capture/kube/fingerprint.hpp"
#include "engine/capture/kube/object.hpp"

namespace recount::workload {
namespace {

using capture::Json;

Json find_pod_template(const Name& name, Json object) {
  const bool is_compared =
      (name.kind == "Deployment" || name.kind == "ReplicaSet") && name.group == "apps";
  return is_compared ? object["spec"]["template"] : Json();
}

// The revision annotation names the ReplicaSet of the current template only once the controller has
// created that ReplicaSet. A pause delays that, and so does the Recreate strategy.
bool has_current_revision(Json deployment) {
  const Json spec = deployment["spec"];
  const Json status = deployment["status"];
  return status["observedGeneration"].integer() >= capture::generation_of(deployment).value_or(0) &&
         (capture::read_count(status["updatedReplicas"]) > 0 ||
          (!spec["paused"].is_true() && spec["strategy"]["type"].text() != "Recreate"));
}

capture::PartEvidence pod_template_evidence(const Name& name, Json object) {
  capture::PartEvidence evidence;
  const Json metadata = object["metadata"];
  const Json revision = revision_annotation(object);
  const auto add_revision_of = [&](Json deployment) {
    evidence.marks.push_back(fmt::format("revision {} of {} {}", revision.scalar(),
                                         deployment["name"].text(), deployment["uid"].text()));
    evidence.has_revision = true;
  };
  if (name.kind == "Deployment") {
    if (revision && has_current_revision(object)) add_revision_of(metadata);
    return evidence;
  }
  // A Deployment never edits the template of a ReplicaSet. It creates a ReplicaSet for each
  // template, and names it after a hash of that template.
  const Json owner = capture::controller_of(object);
  if (!owner) return evidence;
  evidence.sole_holder = name.name;
  evidence.marks.push_back(fmt::format("uid {} {}", name.name, metadata["uid"].text()));
  if (const Json hash = metadata["labels"]["pod-template-hash"])
    evidence.marks.push_back(fmt::format("hash {} {}", name.name, hash.scalar()));
  if (revision) add_revision_of(owner);
  return evidence;
}

}  // namespace

std::span<const capture::ComparedPart> pod_template_part() {
  static constexpr std::array parts{capture::ComparedPart{
      .role = capture::pod_template_role,
      .find = find_pod_template,
      .hash = [](const Name& /*name*/, Json object) { return capture::template_hash(object); },
      .evidence = pod_template_evidence}};
  return parts;
}

Json revision_annotation(Json object) {
  return object["metadata"]["annotations"]["deployment.kubernetes.io/revision"];
}

TemplateId template_id(const capture::ObservedObject& observed) {
  const auto id = observed.part_id(observed.name, capture::pod_template_role);
  return TemplateId{static_cast<std::uint32_t>(id.value_or(capture::PartId()))};
}

}  // namespace recount::workload
