// Why a workload is not as it should be, from its owner down to a Pod's container or Node.
#include <algorithm>
#include <ranges>

#include <fmt/core.h>

#include <recount/kinds/deployment.hpp>
#include <recount/kinds/stateful_set.hpp>

#include "engine/capture/kube/object.hpp"
#include "engine/kinds/workload/adapter/judgement.hpp"

namespace recount::workload {
namespace {

using namespace std::chrono_literals;
using namespace incident;
using capture::Json;

constexpr Duration usual_start = 5min;

std::optional<Time> creation_of(const Exhibit& seen) {
  return seen["metadata"]["creationTimestamp"].time();
}

// Node and claim

void diagnose_node(const Subject& node, Diagnosis& diagnosis) {
  const Status& said = node.reported();
  if (const Condition* ready = said.condition("Ready"); ready && ready->status != Truth::yes) {
    const Exhibit seen = node.exhibit();
    // It is being restarted on purpose, or has only just joined.
    const bool is_expected = seen["spec"]["unschedulable"].is_true() ||
                             (creation_of(seen) && ready->last_transition &&
                              *ready->last_transition < *creation_of(seen) + 1min);
    return diagnosis.troubles.push_back(
        {.reason = "NotReady",
         .message = ready->reason + (ready->reason.empty() ? "" : ": ") + ready->message,
         .since = ready->last_transition,
         .weight = Weight::foundation,
         .patience = is_expected ? 15min : 0min});
  }
  for (const char* type : {"NetworkUnavailable", "DiskPressure", "MemoryPressure", "PIDPressure"}) {
    if (const Condition* bad = condition_that(said, type, Truth::yes))
      diagnosis.troubles.push_back(trouble_of(*bad));
  }
}

void diagnose_volume_claim(const Subject& claim, Diagnosis& diagnosis) {
  const Exhibit seen = claim.exhibit();
  const std::string phase = seen["status"]["phase"].scalar();
  if (phase != "Pending" && phase != "Lost") return diagnose_by_health(claim, diagnosis);
  // One that waits for its first Pod may do so for ever.
  Trouble& trouble =
      diagnosis.troubles.emplace_back(Trouble{.reason = phase,
                                              .message = "It is bound to no volume.",
                                              .patience = phase == "Lost" ? 0min : usual_start});
  heed_warnings(claim, trouble);
}

// Pod

Json container_with(Json pod, std::string_view reason) {
  for (const char* list : {"initContainerStatuses", "containerStatuses"}) {
    for (const Json container : pod["status"][list].items()) {
      const Json state = container["state"];
      if (!reason.empty() && (state["waiting"]["reason"].text() == reason ||
                              state["terminated"]["reason"].text() == reason))
        return container;
    }
  }
  return {};
}

void blame_container(Json container, Trouble& trouble) {
  const std::string name = container["name"].scalar();
  const std::string image = container["image"].scalar();
  const bool is_of_image = trouble.reason.find("Image") != std::string::npos;
  const Json end =
      capture::first_of({container["state"]["terminated"], container["lastState"]["terminated"]});
  std::string facts = "Container " + name;
  trouble.likeness = trouble.reason + name;
  if (is_of_image) {
    facts += " cannot get the image " + image;
    trouble.likeness = image;
  } else if (end) {
    facts += fmt::format(" exited with {} ({})", end["exitCode"].scalar(), end["reason"].text());
    if (const std::int64_t restarts = capture::amount(container["restartCount"]); restarts > 0)
      facts += fmt::format(", and has had {} restart{}", restarts, restarts == 1 ? "" : "s");
    trouble.likeness = name + ' ' + end["exitCode"].scalar();
    if (!end["message"]) {
      trouble.remarks.emplace_back("Its log may say why.");
    } else if (end["message"].text() != trouble.message) {
      trouble.remarks.push_back("Its last words: " + end["message"].scalar());
    }
  } else if (trouble.message.empty()) {
    facts += " is in " + trouble.reason;
  }
  trouble.message = facts + (trouble.message.empty() ? "." : ": " + trouble.message);
}

void explain_start(const Subject& pod, const Exhibit& seen, Trouble& trouble) {
  trouble.patience = usual_start;
  for (const Json container : seen["status"]["initContainerStatuses"].items()) {
    if (container["state"]["running"] && !container["ready"].is_true())
      trouble.message = "Init container " + container["name"].scalar() + " has not finished.";
  }
  trouble.likeness = trouble.reason + trouble.message;
  heed_warnings(pod, trouble);
  if (const Json node = seen["spec"]["nodeName"];
      node && !pod.scene().find({.kind = "Node", .name = node.scalar()}))
    trouble.remarks.push_back("It is on the Node " + node.scalar() +
                              ", which is not in the capture.");
}

void add_leads_of_pod(const Subject& pod, const Exhibit& seen, Diagnosis& diagnosis) {
  const Scene& scene = pod.scene();
  const auto node = scene.find({.kind = "Node", .name = seen["spec"]["nodeName"].scalar()});
  if (node && node->reported().condition("Ready") != nullptr && !node->reported().is_true("Ready"))
    diagnosis.leads.push_back(*node);
  for (const Json volume : seen["spec"]["volumes"].items()) {
    const std::string name = volume["persistentVolumeClaim"]["claimName"].scalar();
    const auto claim = scene.find({"", "PersistentVolumeClaim", pod.name().space, name});
    if (claim && !claim->warnings().empty()) diagnosis.leads.push_back(*claim);
  }
}

bool has_been_replaced(const Subject& pod) {
  return std::ranges::any_of(pod.parents(), [](const Subject& owner) {
    return owner.derived().health == Health::current;
  });
}

void diagnose_pod(const Subject& pod, Diagnosis& diagnosis) {
  const Status derived = pod.derived();
  const bool has_ended = derived.is_in("Failed");
  if (derived.health == Health::current || (has_ended && has_been_replaced(pod))) return;
  const Exhibit seen = pod.exhibit();
  if (!has_ended) add_leads_of_pod(pod, seen, diagnosis);
  if (derived.health == Health::terminating)
    return diagnosis.troubles.push_back(slow_deletion(pod, 2min));

  const Condition* ready = derived.condition("Ready");
  Trouble trouble{
      .reason = derived.reason,
      .message = derived.message,
      .since = ready && ready->last_transition ? ready->last_transition : creation_of(seen),
      .weight = has_ended ? Weight::remnant : Weight::fault};
  const bool is_starting = trouble.reason.empty() || trouble.reason == "ContainerCreating" ||
                           trouble.reason == "PodInitializing";
  if (is_starting && !has_ended) {
    if (trouble.message.empty() && ready != nullptr) trouble.message = ready->message;
    explain_start(pod, seen, trouble);
  } else if (const Json container = container_with(seen.object(), trouble.reason)) {
    blame_container(container, trouble);
  }
  if (trouble.reason.empty())
    trouble.reason = derived.is_in("Running") ? "NotReady" : derived.states.front();
  diagnosis.troubles.push_back(std::move(trouble));
}

// Owners

// A watch or a dump shows no refusal, and then the report has to be believed.
std::optional<Trouble> refusal_of(const Subject& owner, const Status& derived) {
  const Condition* failure = condition_that(derived, "ReplicaFailure", Truth::yes);
  if (failure == nullptr) failure = condition_that(owner.reported(), "ReplicaFailure", Truth::yes);
  if (failure == nullptr) return std::nullopt;
  Trouble trouble = trouble_of(*failure);
  const Evidence& evidence = owner.scene().evidence();
  for (const auto& entry :
       evidence.about(owner.name(), owner.scene().through()) | std::views::reverse) {
    if (entry.form != capture::Form::refused_create) continue;
    evidence.open(entry).cite(trouble.evidence, "the API server's last refusal");
    break;
  }
  return trouble;
}

// It never runs out of patience itself: its Pods do, or its deadline.
Trouble unfinished(const Subject& owner, const Status& derived, Diagnosis& diagnosis) {
  const bool is_blind = !derived.count("replicas");
  const Status& counts = is_blind ? owner.reported() : derived;
  if (is_blind) diagnosis.limits.emplace_back("its Pods are not in the capture");
  return {.reason = derived.states.front(),
          .message = fmt::format("{} of {} Pods are available.",
                                 counts.count("availableReplicas").value_or(0),
                                 derived.desired.value_or(0)),
          .weight = Weight::symptom,
          .patience = usual_start};
}

// Its derived counts then have Pods in them that are gone.
bool has_outlived_its_pods(const Subject& owner, const Status& derived) {
  const auto has_lost = [](const Subject& child) {
    return child.is_probably_gone() ||
           std::ranges::any_of(child.children(), &Subject::is_probably_gone);
  };
  const Status& said = owner.reported();
  return said.count("replicas") == derived.desired &&
         said.count("readyReplicas") == derived.desired &&
         std::ranges::any_of(owner.children(), has_lost);
}

// Returns nothing if there is no more to say.
std::optional<Status> begin_owner(const Subject& owner, Diagnosis& diagnosis) {
  Status derived = owner.derived();
  diagnosis.leads = owner.children();
  if (derived.health == Health::terminating)
    diagnosis.troubles.push_back(slow_deletion(owner, usual_start));
  if (derived.health == Health::terminating || derived.health == Health::current ||
      has_outlived_its_pods(owner, derived))
    return std::nullopt;
  return derived;
}

std::int64_t revision_of(const Subject& set) {
  return capture::amount(
      set.exhibit()["metadata"]["annotations"]["deployment.kubernetes.io/revision"]);
}

// A Deployment keeps each of its templates in a ReplicaSet, so even a dump shows the change.
std::optional<Edit> change_of_template(const Subject& set) {
  if (set.parents().empty()) return std::nullopt;
  const Subject owner = set.parents().front();
  std::vector<Subject> earlier = owner.children();
  std::erase_if(earlier, [&, own = revision_of(set)](const Subject& other) {
    return revision_of(other) >= own;
  });
  const Exhibit own = set.exhibit();
  const std::optional<Time> created = creation_of(own);
  if (earlier.empty() || !created) return std::nullopt;
  const Exhibit previous = std::ranges::max(earlier, {}, revision_of).exhibit();
  const auto leaves = [](const Exhibit& seen) {
    Leaves all = leaves_of(seen["spec"]["template"], "spec.template");
    all.erase("spec.template.metadata.labels.pod-template-hash");
    return all;
  };
  Edit edit{.name = owner.name(),
            .stamp = {*created, Timing::measured},
            .fields = changes_between(leaves(previous), leaves(own))};
  if (edit.fields.empty()) edit.summary = "a hidden value of its template changed";
  const Exhibit of_owner = owner.exhibit();
  for (const Json entry : of_owner["metadata"]["managedFields"].items()) {
    const std::optional<Time> time = entry["time"].time();
    if (entry["fieldsV1"]["f:spec"] && time && std::chrono::abs(*time - *created) <= 2s)
      edit.author = entry["manager"].scalar();
  }
  if (const Json history =
          own["metadata"]["annotations"]["deployment.kubernetes.io/revision-history"]) {
    edit.summary =
        fmt::format("it got the template of revisions {},{}", history.scalar(), revision_of(set));
  }
  previous.cite(edit.evidence, "the template before");
  own.cite(edit.evidence, "the template after");
  return edit;
}

void diagnose_set(const Subject& set, Diagnosis& diagnosis) {
  const std::optional<Status> derived = begin_owner(set, diagnosis);
  if (!derived) return;
  diagnosis.edit = change_of_template(set);
  std::optional<Trouble> refusal = refusal_of(set, *derived);
  if (refusal) refusal->stands_alone = true;
  diagnosis.troubles.push_back(refusal ? *refusal : unfinished(set, *derived, diagnosis));
  // A StatefulSet has no such condition, and only its Events tell of a refusal.
  if (!refusal && derived->is_in("Scaling")) heed_warnings(set, diagnosis.troubles.back());
}

void diagnose_deployment(const Subject& deployment, Diagnosis& diagnosis) {
  const std::optional<Status> derived = begin_owner(deployment, diagnosis);
  if (!derived) return;
  Trouble trouble = unfinished(deployment, *derived, diagnosis);
  const Condition* stall = condition_that(*derived, "Progressing", Truth::no);
  const Condition* outage = condition_that(deployment.reported(), "Available", Truth::no);
  if (const std::optional<Trouble> refusal = refusal_of(deployment, *derived)) {
    trouble = *refusal;
  } else if (stall != nullptr) {
    trouble = trouble_of(*stall);
  } else if (derived->is_in("Paused")) {
    trouble = {.reason = "DeploymentPaused",
               .message = "Its rollout is paused. " + trouble.message,
               .weight = Weight::delay,
               .stands_alone = true};
    if (const Condition* progress = derived->condition("Progressing"))
      trouble.since = progress->last_transition;
  } else if (outage != nullptr) {
    trouble.since = outage->last_transition;
    trouble.patience = 10min;
  }
  diagnosis.troubles.push_back(std::move(trouble));
}

}  // namespace

std::vector<Diagnoser> diagnosers() {
  return {{{&Pod::definition}, diagnose_pod},
          {{&ReplicaSet::definition}, diagnose_set},
          {{&StatefulSet::definition}, diagnose_set},
          {{&Deployment::definition}, diagnose_deployment},
          {{.kind = "/Node"}, diagnose_node},
          {{.kind = "/PersistentVolumeClaim"}, diagnose_volume_claim}};
}

}  // namespace recount::workload
