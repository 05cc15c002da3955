#pragma once

// One entry of the answer to `why`.

#include <optional>
#include <string>
#include <vector>

#include "engine/incident/diff/edits.hpp"
#include "engine/incident/why/problem.hpp"

namespace recount::incident {

// Identifies a resource in an answer. The uid tells apart resources that had the same name at
// different times.
struct ResourceId {
  Name name;
  std::string uid;

  auto operator<=>(const ResourceId&) const = default;
};

// A Kubernetes Event about a cause's subject, or about the resource that reported the problem.
struct CauseEvent {
  Name about;
  std::string text;  // see `describe_event`
  bool is_routine = false;
};

// One problem that nothing else explains. `subject` is the resource that has the problem.
struct Cause {
  ResourceId subject;
  std::vector<ResourceId> alike;  // other resources that have the same problem
  std::string reason;
  std::string message;
  std::optional<Time> since;
  bool is_since_estimated = false;
  // How the problem shows in the topmost resource on the path that has a problem. Empty if that
  // resource is the subject.
  std::string symptom;
  std::vector<ResourceId> path;     // from the top of the dependency chain down to the subject
  std::vector<ResourceId> victims;  // the resources whose problems this cause explains
  Rank rank{};
  bool is_root_cause = false;
  bool may_be_victim = false;  // an earlier cause in the list may explain this one
  Impact impact{};
  std::string impact_text;
  std::optional<Edit> edit;        // the change that explains the problem
  std::optional<Edit> exposed_by;  // the routine change that brought the problem to light
  // If no change is to blame, the last ones in the namespace before the problem, newest first.
  std::vector<Edit> recent_changes;
  std::vector<std::string> remarks;
  std::vector<CauseEvent> events;
  std::vector<std::string> next;  // see Problem::next
  std::vector<Citation> evidence;
};

}  // namespace recount::incident
