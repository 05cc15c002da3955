#include "engine/incident/why/diagnosis.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "engine/capture/kube/newest_time.hpp"
#include "engine/capture/kube/object.hpp"
#include "engine/incident/query/links.hpp"
#include "engine/incident/why/changes.hpp"

namespace recount::incident {

namespace {

// The object that somebody asked to delete, and whose deletion led to that of this resource.
std::optional<Name> deleted_by_request(const ResourceView& resource) {
  const auto space = resource.cluster().find({.kind = "Namespace", .name = resource.name().space});
  for (const std::optional<ResourceView>& above : {space, std::optional(topmost_owner(resource))}) {
    if (above && above->name() != resource.name() && above->derived().health == Health::terminating)
      return above->name();
  }
  // An owner deletes its children in the normal course of things.
  const auto is_by_person = [](const ObjectChange& change) {
    return change.type == ObjectChange::Type::deletion && !change.edit.author.empty() &&
           !change.edit.author.starts_with("system:");
  };
  if (resource.raw_object()["metadata"]["ownerReferences"] &&
      std::ranges::none_of(changes_of(resource.cluster(), resource.name()), is_by_person))
    return std::nullopt;
  return resource.name();
}

}  // namespace

void add_failing_conditions(const Status& status, Problem& problem) {
  for (const Condition& condition : status.conditions) {
    const auto ends_in = [&](std::initializer_list<std::string_view> endings) {
      return std::ranges::any_of(endings, [&](auto end) { return condition.type.ends_with(end); });
    };
    const bool is_bad = condition.status == Truth::yes ? ends_in({"Failure", "Failed", "Remaining"})
                                                       : ends_in({"Ready", "Healthy", "Succeeded"});
    if (is_bad && !condition.message.empty() && condition.message != problem.message) {
      problem.remarks.push_back(fmt::format("{} is {}: {}", condition.type,
                                            name_of(condition.status), condition.message));
    }
  }
}

Problem problem_from_condition(const Condition& condition) {
  return {.reason = condition.reason.empty()
                        ? fmt::format("{}={}", condition.type, name_of(condition.status))
                        : condition.reason,
          .message = condition.message,
          .since = condition.last_transition};
}

Problem slow_deletion_problem(const ResourceView& resource, Duration grace_period) {
  const RawObject raw = resource.raw_object();
  std::vector<std::string_view> finalizers;
  for (const capture::Json finalizer : raw["metadata"]["finalizers"].items())
    finalizers.push_back(finalizer.text());
  const std::optional<Time> deadline = raw["metadata"]["deletionTimestamp"].time();
  const std::optional<Time> requested = capture::deletion_request_time(raw["metadata"]);
  Problem problem{.reason = "Terminating",
                  .message = finalizers.empty()
                                 ? "It is being deleted."
                                 : fmt::format("Its deletion waits for the finalizer {}.",
                                               fmt::join(finalizers, " and ")),
                  .since = requested ? requested : deadline,
                  .rank = Rank::delay,
                  .grace_period = requested && deadline ? grace_period + (*deadline - *requested)
                                                        : grace_period};
  // An eviction, or a delete that was logged without its response, leaves no time in the object.
  if (const RawObject request = resource.observed_since_version(capture::Form::deleting);
      request && !deadline) {
    problem.since = request->stamp.known();
    problem.grace_period += capture::termination_grace_period(raw.object());
    request.cite(problem.evidence, "the request to delete it");
  }
  problem.add_details = [resource](Problem& detailed) {
    if (const std::optional<Name> deleted = deleted_by_request(resource))
      detailed.suspects.push_back({.name = *deleted});
  };
  add_failing_conditions(resource.reported(), problem);
  return problem;
}

std::vector<ResourceView> linked_to(const ResourceView& target, std::string_view kind) {
  std::vector<ResourceView> sources = target.cluster().list(kind, target.name().space);
  std::erase_if(sources, [&](const ResourceView& source) {
    return std::ranges::count(links_from(source), target.name(), &Link::target) == 0;
  });
  return sources;
}

ResourceView topmost_owner(ResourceView resource) {
  constexpr int max_depth = 16;  // owner references can form a cycle
  for (int depth = 0; depth < max_depth; ++depth) {
    const std::vector<ResourceView> parents = resource.parents();
    if (parents.empty()) break;
    resource = parents.front();
  }
  return resource;
}

std::optional<Time> creation_time(const RawObject& raw) {
  return raw["metadata"]["creationTimestamp"].time();
}

std::string kind_and_name(const Name& name) { return name.kind + '/' + name.name; }

std::vector<std::string> kubectl_command(std::string_view space, std::vector<std::string> words) {
  if (!space.empty()) words.insert(words.begin(), {"-n", std::string(space)});
  words.insert(words.begin(), "kubectl");
  return words;
}

std::string kubectl_kind(const Name& name) {
  const bool needs_group = name.group.find('.') != std::string::npos;
  return capture::lower_case(name.kind) + (needs_group ? '.' + name.group : "");
}

const Condition* condition_with_status(const Status& status, std::string_view type, Truth truth) {
  const Condition* condition = status.condition(type);
  return condition != nullptr && condition->status == truth ? condition : nullptr;
}

}  // namespace recount::incident
