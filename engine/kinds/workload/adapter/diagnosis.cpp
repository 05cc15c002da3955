// Why a workload is not as it should be, from its owner down to a Pod's container or Node.
#include <algorithm>
#include <ranges>

#include <fmt/core.h>

#include <recount/kinds/deployment.hpp>
#include <recount/kinds/stateful_set.hpp>

#include "engine/capture/kube/object.hpp"
#include "engine/kinds/workload/adapter/analysis.hpp"

namespace recount::workload {
namespace {

using namespace std::chrono_literals;
using namespace incident;
using capture::Json;

constexpr Duration usual_start = 5min;

std::optional<Time> creation_of(const RawObject& seen) {
  return seen["metadata"]["creationTimestamp"].time();
}

// Node and claim

void diagnose_node(const ResourceView& node, Diagnosis& diagnosis) {
  const Status& said = node.reported();
  if (const Condition* ready = said.condition("Ready"); ready && ready->status != Truth::yes) {
    const RawObject seen = node.raw_object();
    // It is being restarted on purpose, or has only just joined.
    const bool is_expected = seen["spec"]["unschedulable"].is_true() ||
                             (creation_of(seen) && ready->last_transition &&
                              *ready->last_transition < *creation_of(seen) + 1min);
    return diagnosis.problems.push_back(
        {.reason = "NotReady",
         .message = ready->reason + (ready->reason.empty() ? "" : ": ") + ready->message,
         .since = ready->last_transition,
         .rank = Rank::infrastructure,
         .grace_period = is_expected ? 15min : 0min});
  }
  for (const char* type : {"NetworkUnavailable", "DiskPressure", "MemoryPressure", "PIDPressure"}) {
    if (const Condition* bad = condition_with_status(said, type, Truth::yes))
      diagnosis.problems.push_back(problem_from_condition(*bad));
  }
}

void diagnose_volume_claim(const ResourceView& claim, Diagnosis& diagnosis) {
  const RawObject seen = claim.raw_object();
  const std::string phase = seen["status"]["phase"].scalar();
  if (phase != "Pending" && phase != "Lost") return diagnose_by_health(claim, diagnosis);
  // One that waits for its first Pod may do so for ever.
  Problem& problem = diagnosis.problems.emplace_back(
      Problem{.reason = phase,
              .message = "It is bound to no volume.",
              .grace_period = phase == "Lost" ? 0min : usual_start});
  apply_warning_events(claim, problem);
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

void blame_container(Json container, Problem& problem) {
  const std::string name = container["name"].scalar();
  const std::string image = container["image"].scalar();
  const bool is_of_image = problem.reason.find("Image") != std::string::npos;
  const Json end = capture::first_present(
      {container["state"]["terminated"], container["lastState"]["terminated"]});
  std::string facts = "Container " + name;
  problem.group_key = problem.reason + name;
  if (is_of_image) {
    facts += " cannot get the image " + image;
    problem.group_key = image;
  } else if (end) {
    facts += fmt::format(" exited with {} ({})", end["exitCode"].scalar(), end["reason"].text());
    if (const std::int64_t restarts = capture::read_count(container["restartCount"]); restarts > 0)
      facts += fmt::format(", and has had {} restart{}", restarts, restarts == 1 ? "" : "s");
    problem.group_key = name + ' ' + end["exitCode"].scalar();
    if (!end["message"]) {
      problem.remarks.emplace_back("Its log may say why.");
    } else if (end["message"].text() != problem.message) {
      problem.remarks.push_back("Its last words: " + end["message"].scalar());
    }
  } else if (problem.message.empty()) {
    facts += " is in " + problem.reason;
  }
  problem.message = facts + (problem.message.empty() ? "." : ": " + problem.message);
}

void explain_start(const ResourceView& pod, const RawObject& seen, Problem& problem) {
  problem.grace_period = usual_start;
  for (const Json container : seen["status"]["initContainerStatuses"].items()) {
    if (container["state"]["running"] && !container["ready"].is_true())
      problem.message = "Init container " + container["name"].scalar() + " has not finished.";
  }
  problem.group_key = problem.reason + problem.message;
  apply_warning_events(pod, problem);
  if (const Json node = seen["spec"]["nodeName"];
      node && !pod.cluster().find({.kind = "Node", .name = node.scalar()}))
    problem.remarks.push_back("It is on the Node " + node.scalar() +
                              ", which is not in the capture.");
}

void add_leads_of_pod(const ResourceView& pod, const RawObject& seen, Diagnosis& diagnosis) {
  const ClusterView& cluster = pod.cluster();
  const auto node = cluster.find({.kind = "Node", .name = seen["spec"]["nodeName"].scalar()});
  if (node && node->reported().condition("Ready") != nullptr && !node->reported().is_true("Ready"))
    diagnosis.depends_on.push_back(*node);
  for (const Json volume : seen["spec"]["volumes"].items()) {
    const std::string name = volume["persistentVolumeClaim"]["claimName"].scalar();
    const auto claim = cluster.find({"", "PersistentVolumeClaim", pod.name().space, name});
    if (claim && !claim->warnings().empty()) diagnosis.depends_on.push_back(*claim);
  }
}

bool has_been_replaced(const ResourceView& pod) {
  return std::ranges::any_of(pod.parents(), [](const ResourceView& owner) {
    return owner.derived().health == Health::current;
  });
}

void diagnose_pod(const ResourceView& pod, Diagnosis& diagnosis) {
  const Status derived = pod.derived();
  const bool has_ended = derived.is_in("Failed");
  if (derived.health == Health::current || (has_ended && has_been_replaced(pod))) return;
  const RawObject seen = pod.raw_object();
  if (!has_ended) add_leads_of_pod(pod, seen, diagnosis);
  if (derived.health == Health::terminating)
    return diagnosis.problems.push_back(slow_deletion_problem(pod, 2min));

  const Condition* ready = derived.condition("Ready");
  Problem problem{
      .reason = derived.reason,
      .message = derived.message,
      .since = ready && ready->last_transition ? ready->last_transition : creation_of(seen),
      .rank = has_ended ? Rank::past_failure : Rank::fault};
  const bool is_starting = problem.reason.empty() || problem.reason == "ContainerCreating" ||
                           problem.reason == "PodInitializing";
  if (is_starting && !has_ended) {
    if (problem.message.empty() && ready != nullptr) problem.message = ready->message;
    explain_start(pod, seen, problem);
  } else if (const Json container = container_with(seen.object(), problem.reason)) {
    blame_container(container, problem);
  }
  if (problem.reason.empty())
    problem.reason = derived.is_in("Running") ? "NotReady" : derived.states.front();
  diagnosis.problems.push_back(std::move(problem));
}

// Owners

// A watch or a dump shows no refusal, and then the report has to be believed.
std::optional<Problem> refusal_of(const ResourceView& owner, const Status& derived) {
  const Condition* failure = condition_with_status(derived, "ReplicaFailure", Truth::yes);
  if (failure == nullptr)
    failure = condition_with_status(owner.reported(), "ReplicaFailure", Truth::yes);
  if (failure == nullptr) return std::nullopt;
  Problem problem = problem_from_condition(*failure);
  const ObjectArchive& evidence = owner.cluster().archive();
  for (const auto& entry : evidence.observations_of(owner.name(), owner.cluster().last_record()) |
                               std::views::reverse) {
    if (entry.form != capture::Form::refused_create) continue;
    evidence.open(entry).cite(problem.evidence, "the API server's last refusal");
    break;
  }
  return problem;
}

// It never runs out of patience itself: its Pods do, or its deadline.
Problem unfinished(const ResourceView& owner, const Status& derived, Diagnosis& diagnosis) {
  const bool is_blind = !derived.count("replicas");
  const Status& counts = is_blind ? owner.reported() : derived;
  if (is_blind) diagnosis.limits.emplace_back("its Pods are not in the capture");
  return {.reason = derived.states.front(),
          .message = fmt::format("{} of {} Pods are available.",
                                 counts.count("availableReplicas").value_or(0),
                                 derived.desired.value_or(0)),
          .rank = Rank::symptom,
          .grace_period = usual_start};
}

// Its derived counts then have Pods in them that are gone.
bool has_outlived_its_pods(const ResourceView& owner, const Status& derived) {
  const auto has_lost = [](const ResourceView& child) {
    return child.is_probably_gone() ||
           std::ranges::any_of(child.children(), &ResourceView::is_probably_gone);
  };
  const Status& said = owner.reported();
  return said.count("replicas") == derived.desired &&
         said.count("readyReplicas") == derived.desired &&
         std::ranges::any_of(owner.children(), has_lost);
}

// Returns nothing if there is no more to say.
std::optional<Status> begin_owner(const ResourceView& owner, Diagnosis& diagnosis) {
  Status derived = owner.derived();
  diagnosis.depends_on = owner.children();
  if (derived.health == Health::terminating)
    diagnosis.problems.push_back(slow_deletion_problem(owner, usual_start));
  if (derived.health == Health::terminating || derived.health == Health::current ||
      has_outlived_its_pods(owner, derived))
    return std::nullopt;
  return derived;
}

std::int64_t revision_of(const ResourceView& set) {
  return capture::read_count(
      set.raw_object()["metadata"]["annotations"]["deployment.kubernetes.io/revision"]);
}

// A Deployment keeps each of its templates in a ReplicaSet, so even a dump shows the change.
std::optional<Edit> change_of_template(const ResourceView& set) {
  if (set.parents().empty()) return std::nullopt;
  const ResourceView owner = set.parents().front();
  std::vector<ResourceView> earlier = owner.children();
  std::erase_if(earlier, [&, own = revision_of(set)](const ResourceView& other) {
    return revision_of(other) >= own;
  });
  const RawObject own = set.raw_object();
  const std::optional<Time> created = creation_of(own);
  if (earlier.empty() || !created) return std::nullopt;
  const RawObject previous = std::ranges::max(earlier, {}, revision_of).raw_object();
  const auto leaves = [](const RawObject& seen) {
    FieldMap all = flatten_fields(seen["spec"]["template"], "spec.template");
    all.erase("spec.template.metadata.labels.pod-template-hash");
    return all;
  };
  Edit edit{.name = owner.name(),
            .stamp = {*created, Timing::measured},
            .fields = diff_fields(leaves(previous), leaves(own))};
  if (edit.fields.empty()) edit.summary = "a hidden value of its template changed";
  const RawObject of_owner = owner.raw_object();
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

void diagnose_set(const ResourceView& set, Diagnosis& diagnosis) {
  const std::optional<Status> derived = begin_owner(set, diagnosis);
  if (!derived) return;
  diagnosis.edit = change_of_template(set);
  std::optional<Problem> refusal = refusal_of(set, *derived);
  if (refusal) refusal->is_root_cause = true;
  diagnosis.problems.push_back(refusal ? *refusal : unfinished(set, *derived, diagnosis));
  // A StatefulSet has no such condition, and only its Events tell of a refusal.
  if (!refusal && derived->is_in("Scaling")) apply_warning_events(set, diagnosis.problems.back());
}

void diagnose_deployment(const ResourceView& deployment, Diagnosis& diagnosis) {
  const std::optional<Status> derived = begin_owner(deployment, diagnosis);
  if (!derived) return;
  Problem problem = unfinished(deployment, *derived, diagnosis);
  const Condition* stall = condition_with_status(*derived, "Progressing", Truth::no);
  const Condition* outage = condition_with_status(deployment.reported(), "Available", Truth::no);
  if (const std::optional<Problem> refusal = refusal_of(deployment, *derived)) {
    problem = *refusal;
  } else if (stall != nullptr) {
    problem = problem_from_condition(*stall);
  } else if (derived->is_in("Paused")) {
    problem = {.reason = "DeploymentPaused",
               .message = "Its rollout is paused. " + problem.message,
               .rank = Rank::delay,
               .is_root_cause = true};
    if (const Condition* progress = derived->condition("Progressing"))
      problem.since = progress->last_transition;
  } else if (outage != nullptr) {
    problem.since = outage->last_transition;
    problem.grace_period = 10min;
  }
  diagnosis.problems.push_back(std::move(problem));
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
