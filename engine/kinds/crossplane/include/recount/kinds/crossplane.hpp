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

// One of each type. Once set, a type is never removed.
class Conditions {
 public:
  [[nodiscard]] const std::vector<Condition>& all() const { return all_; }
  [[nodiscard]] const Condition* find(std::string_view type) const {
    return find_condition(all_, type);
  }
  [[nodiscard]] bool is_true(std::string_view type) const;

  // The stored one stays whole unless its status, reason or message differs, or both name a
  // generation and those differ.
  void set(Condition condition);

  RECOUNT_FIELDS(all_)
  bool operator==(const Conditions&) const = default;

 private:
  std::vector<Condition> all_;  // in order of type
};

// What a parent knows of a managed resource or a composite. Synced is no part of it.
struct Standing {
  Truth ready = Truth::no;   // Unknown only where a capture lacks something beneath it
  bool seems_ready = false;  // the same, with reports filling those holes
  std::string role;          // its name in its parent's composition, if a capture gives one
  std::vector<Condition> for_claim;

  bool operator==(const Standing&) const = default;
};

// What a capture shows of any of them.
struct Appearance {
  std::optional<Generation> generation;
  bool paused = false;
  bool deleting = false;
  bool has_finalizer = false;  // its own controller's
  std::string role;
  std::vector<Condition> reported;

  RECOUNT_FIELDS(generation, paused, deleting, has_finalizer, role, reported)
  bool operator==(const Appearance&) const = default;
};

// A child that a captured object names.
struct Reference {
  Name name;
  bool would_be_seen = false;  // if it existed; otherwise its absence means nothing

  RECOUNT_FIELDS(name, would_be_seen)
  bool operator==(const Reference&) const = default;
};

// What the three machines all keep. Only `deleting` is public, so neither is Conditions.
struct Common {
  bool deleting = false;
  Conditions conditions;

  // The rest is from a capture.
  std::optional<Appearance> seen;
  std::optional<std::vector<Reference>> references;
  std::vector<Name> departed;  // children that were seen to go
  bool seems_ready = false;

  RECOUNT_FIELDS(deleting, conditions, seen, references, departed, seems_ready)
  bool operator==(const Common&) const = default;
};

}  // namespace recount::crossplane
