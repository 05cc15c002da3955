#pragma once

// What Crossplane's managed resources, composites and claims have in common. A host drives one by
// sending `Specified` and what each pass did, as `Reconciled`: only that changes its conditions. A
// capture sends `Observed`, which is not public, and nor are its parts.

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

// It is never undone.
struct DeletionStarted {
  static constexpr Tag tag{"DeletionStarted"};
  static constexpr bool changes_spec = true;
};

// The parts of a pass that can fail.
enum class Stage : std::uint8_t {
  add_finalizer,
  remove_finalizer,
  publish,  // connection details
  unpublish,
  // Of a managed resource:
  initialize,
  resolve_references,
  connect,
  observe,
  mark_creation,
  create,
  late_initialize,
  update,
  remove,
  // Of a composite:
  select_composition,
  fetch_revision,
  validate_pipeline,
  configure,
  compose,
  start_watches,
  // Of a claim:
  read_composite,  // or it is bound to another claim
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

// The stage that ended a pass. Those before it succeeded.
struct Failure {
  Stage stage{};
  std::string error;
  // It lost a race at the API server. For most stages the pass then changes nothing.
  bool conflict = false;

  RECOUNT_FIELDS(stage, error, conflict)
};

// What a parent knows of a managed resource or a composite. Synced is no part of it.
struct Standing {
  Truth ready = Truth::no;   // Unknown only where a capture lacks something beneath it
  bool seems_ready = false;  // the same, with reports filling those holes
  std::string role;          // its name in its parent's composition, if a capture gives one
  std::vector<Condition> for_claim;

  bool operator==(const Standing&) const = default;
};

// What the three machines all keep. Only `deleting` is public, so neither is Conditions.
struct Common {
  bool deleting = false;
  detail::ConditionSet conditions;

  // The rest is from a capture.
  std::optional<detail::ObservedFields> seen;
  std::optional<std::vector<detail::ChildReference>> references;
  std::vector<Name> departed;  // children that were seen to go
  bool seems_ready = false;

  RECOUNT_FIELDS(deleting, conditions, seen, references, departed, seems_ready)
  bool operator==(const Common&) const = default;
};

}  // namespace recount::crossplane
