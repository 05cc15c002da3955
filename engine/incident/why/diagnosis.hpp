#pragma once

// How a family tells `why` what is wrong with one resource, and where to look for the cause.

#include <optional>
#include <string>
#include <vector>

#include "engine/incident/diff/edits.hpp"
#include "engine/incident/query/cluster_view.hpp"
#include "engine/incident/why/events.hpp"
#include "engine/incident/why/problem.hpp"

namespace recount::incident {

struct Cause;

// Everything that the diagnosers found out about one resource.
struct Diagnosis {
  std::vector<Problem> problems;  // empty if the resource is healthy
  // The resources to search for a cause. A cause that is found there explains `problems`.
  std::vector<ResourceView> depends_on;
  // Like `depends_on`, for resources that this one does not own or manage, as with a link that
  // means `needs`. A change of this resource cannot have caused their problems, and their problems
  // do not explain an older one.
  std::vector<ResourceView> uses;
  std::optional<Edit> edit;         // a change of the spec that only the family can infer
  std::vector<std::string> limits;  // what the capture cannot show about the resource
  // Whole sentences about what is worth knowing but is no problem, such as a delay that is over.
  std::vector<std::string> notes;
  // The resource stands for the whole cluster. Its work under way is always listed, and a change of
  // it can explain a problem of any age and of any resource below it.
  bool is_cluster_wide = false;
  // The problems do not depend on the resource's status being up to date.
  bool is_final = false;
  // The capture does not show whether the resource is well.
  bool is_unknown = false;

  void cannot_judge(std::string why) {
    is_unknown = true;
    limits.push_back(std::move(why));
  }
};

// Diagnoses the resources that `matcher` selects. All diagnosers that match a resource add to the
// same Diagnosis. If none matches, `why` uses `diagnose_by_health`.
struct Diagnoser {
  KindMatcher matcher;
  void (*diagnose)(const ResourceView& resource, Diagnosis& diagnosis) = nullptr;
  // Optional. Returns the changes of the resource that other objects show, even in a dump.
  std::vector<Edit> (*infer_edits)(const ResourceView& resource) = nullptr;
  // Optional. Reorders the causes, which are in order of impact, for a family that knows better.
  void (*order_causes)(const ClusterView& cluster, std::vector<Cause>& causes) = nullptr;
};

[[nodiscard]] Problem problem_from_condition(const Condition& condition);
// The problem of a resource that is being deleted. The object's own deletion grace period is added
// to `grace_period`.
[[nodiscard]] Problem slow_deletion_problem(const ResourceView& resource, Duration grace_period);
// Adds a remark for each failing condition, because Ready often only summarises the conditions that
// say what is wrong.
void add_failing_conditions(const Status& status, Problem& problem);
// The resources of a "group/Kind" in the target's namespace that have a link to it.
[[nodiscard]] std::vector<ResourceView> linked_to(const ResourceView& target,
                                                  std::string_view kind);
// The resource itself if it has no owner.
[[nodiscard]] ResourceView topmost_owner(ResourceView resource);
[[nodiscard]] std::optional<Time> creation_time(const RawObject& raw);
// Returns text such as "Deployment/api".
[[nodiscard]] std::string kind_and_name(const Name& name);
// A kubectl command for `Problem::next`. `space` is empty for a cluster-wide kind.
[[nodiscard]] std::vector<std::string> kubectl_command(std::string_view space,
                                                       std::vector<std::string> words);
// The kind as an argument of kubectl, such as "deployment" or "certificate.cert-manager.io".
[[nodiscard]] std::string kubectl_kind(const Name& name);
// Returns the condition of this type if its status is `truth`, and otherwise null.
[[nodiscard]] const Condition* condition_with_status(const Status& status, std::string_view type,
                                                     Truth truth);

// The default diagnoser. It uses the resource's health and the common conditions, and treats the
// resource's children as its dependencies.
void diagnose_by_health(const ResourceView& resource, Diagnosis& diagnosis);

}  // namespace recount::incident
