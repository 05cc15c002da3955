#pragma once

// The types that Crossplane's managed resources, composites and claims share.
//
// A host drives one of these resources by sending `Specified` with its spec, and `Reconciled` with
// the result of each pass of its reconciler. Only `Reconciled` changes the conditions.
//
// The import of a capture sends `Observed` instead. That event and its fields are not public.

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <recount/kind.hpp>
#include <recount/kinds/detail/condition_set.hpp>
#include <recount/kinds/detail/crossplane_capture.hpp>

namespace recount::crossplane {

using Parameters = std::map<std::string, std::string>;

// The resource got a deletionTimestamp. No later event clears it.
struct DeletionStarted {
  static constexpr Tag tag{"DeletionStarted"};
  static constexpr bool changes_spec = true;
};

// The stages of a reconcile pass that can fail.
enum class Stage : std::uint8_t {
  add_finalizer,
  remove_finalizer,
  publish,  // publishing the connection details
  unpublish,
  // The stages of a managed resource:
  initialize,
  resolve_references,
  connect,
  observe,
  mark_creation,
  create,
  late_initialize,
  update,
  remove,
  // The stages of a composite:
  select_composition,
  fetch_revision,
  validate_pipeline,
  configure,
  compose,
  start_watches,
  // The stages of a claim:
  read_composite,  // also fails if the composite is bound to another claim
  apply_composite,
  delete_composite,
  propagate_secret,
};
constexpr auto names(Stage /*unused*/) {
  return std::array{"add finalizer",
                    "remove finalizer",
                    "publish",
                    "unpublish",
                    "initialize",
                    "resolve references",
                    "connect",
                    "observe",
                    "tell how the creation ended",
                    "create",
                    "late initialize",
                    "update",
                    "delete",
                    "select composition",
                    "fetch revision",
                    "validate pipeline",
                    "configure",
                    "compose",
                    "start watches",
                    "read composite",
                    "apply composite",
                    "delete composite",
                    "propagate secret"};
}

// The error that ended a pass. The stages before `stage` succeeded.
struct Failure {
  Stage stage{};
  std::string error;
  // Whether the API server rejected a write with a conflict. In most stages, a conflict ends the
  // pass without changing any condition.
  bool conflict = false;

  RECOUNT_FIELDS(stage, error, conflict)
};

// The summary that a parent sees of a managed resource or a composite. It leaves out Synced,
// because a child's Synced condition has no effect on its parent.
struct Standing {
  // Unknown only if the capture lacks a resource beneath this one.
  Truth ready = Truth::no;
  // Like `ready`, but where the capture lacks a resource, the reported status is used instead.
  bool seems_ready = false;
  // The resource's name in its parent's composition. Empty unless a capture gives the name.
  std::string role;
  // The custom conditions that a claim copies from its composite.
  std::vector<Condition> for_claim;

  bool operator==(const Standing&) const = default;
};

// The data that all three machines have. Only `deleting` is public.
struct Common {
  bool deleting = false;
  detail::ConditionSet conditions;

  // The remaining fields serve resources that come from a capture. `seen` is the latest
  // observation, and is nullopt for a driven resource.
  std::optional<detail::ObservedFields> seen;
  std::optional<std::vector<detail::ChildReference>> references;
  std::vector<Name> departed;  // referenced children whose removal the capture showed
  bool seems_ready = false;

  RECOUNT_FIELDS(deleting, conditions, seen, references, departed, seems_ready)
  bool operator==(const Common&) const = default;
};

}  // namespace recount::crossplane
