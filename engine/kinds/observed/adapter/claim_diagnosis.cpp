// The rules of `recount why` for a PersistentVolumeClaim.
#include <algorithm>
#include <ranges>

#include "engine/incident/why/missing_objects.hpp"
#include "engine/kinds/observed/adapter/diagnosers.hpp"

namespace recount::observed {
namespace {

using namespace std::chrono_literals;
using namespace incident;

// Such a claim stays Pending, without being at fault, until the scheduler has placed its Pod.
bool waits_for_consumer(const ResourceView& claim, const RawObject& last_event) {
  const std::string_view reason = last_event["reason"].text();
  if (last_event) return reason == "WaitForFirstConsumer" || reason == "WaitForPodScheduled";
  return !claim.raw_object()["metadata"]["annotations"]["volume.kubernetes.io/selected-node"] &&
         std::ranges::any_of(links_from(claim), [](const Link& link) {
           return link.resource &&
                  link.resource->raw_object()["volumeBindingMode"].text() == "WaitForFirstConsumer";
         });
}

void diagnose_pending_claim(const ResourceView& claim, Diagnosis& diagnosis) {
  const std::vector<RawObject> events = distinct_events(claim);
  const RawObject last_event = events.empty() ? RawObject() : events.back();
  if (waits_for_consumer(claim, last_event)) return;
  if (!last_event && linked_to(claim, "/Pod").empty())
    return diagnosis.cannot_judge("it is Pending, which is no fault if it waits for its first Pod");
  const RawObject raw = claim.raw_object();
  Problem problem{.reason = "Pending",
                  .message = "It is bound to no volume.",
                  .since = creation_time(raw),
                  .grace_period = 5min};
  if (recent_warning(claim)) {
    apply_warning_events(claim, problem);
  } else if (last_event) {
    add_event_to_message(last_event, problem);
  }
  for (const Link& link : links_from(claim)) {
    if (!is_of_kind(link.target, "storage.k8s.io/StorageClass")) continue;
    if (!last_event) {
      problem.remarks.push_back("It asks for " + kind_and_name(link.target) +
                                (link.resource ? "." : ", which is not in the capture."));
    }
    if (link.resource) problem.suspects.push_back({link.target, {"^provisioner", "^parameters"}});
  }
  // A claim that names no class gets the default one, if there is one.
  if (!raw["spec"]["storageClassName"]) {
    for (const ResourceView& type : claim.cluster().list("storage.k8s.io/StorageClass"))
      problem.suspects.push_back({type.name(), {"is-default-class"}});
  }
  diagnosis.problems.push_back(std::move(problem));
}

void blame_lost_volume(const ResourceView& claim, Problem& problem) {
  if (claim.raw_object()["status"]["phase"].text() != "Lost") return;
  for (const Link& link : links_from(claim)) {
    if (!link.resource && is_of_kind(link.target, "/PersistentVolume"))
      blame_missing_target(claim, link, problem);
  }
}

}  // namespace

void diagnose_claim(const ResourceView& claim, Diagnosis& diagnosis) {
  const bool is_terminating = claim.derived().health == Health::terminating;
  if (!is_terminating && claim.raw_object()["status"]["phase"].text() == "Pending")
    return diagnose_pending_claim(claim, diagnosis);
  diagnose_by_health(claim, diagnosis);
  if (diagnosis.problems.empty()) return;
  if (!is_terminating) return blame_lost_volume(claim, diagnosis.problems.front());
  for (const ResourceView& pod : linked_to(claim, "/Pod")) {
    if (!pod.raw_object()["spec"]["nodeName"]) continue;
    if (pod.derived().health == Health::terminating) diagnosis.uses.push_back(pod);
    diagnosis.problems.front().remarks.push_back(
        kind_and_name(pod.name()) + " still uses it, and it cannot go before that Pod has.");
  }
}

}  // namespace recount::observed
