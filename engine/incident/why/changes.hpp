#pragma once

// The changes that people and deploy tools made to an object, as far as a capture shows them.

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "engine/incident/why/diagnosis.hpp"

namespace recount::incident {

struct ObjectChange {
  enum class Type : std::uint8_t {
    edit,
    creation,
    deletion,
    // A write that only the object's managedFields show. It changed some of `owned_fields`.
    managed_write,
    // A write that an audit log has without its content.
    unlogged_write,
  };

  Type type{};
  Edit edit;
  FieldMap owned_fields;
  // A creation that only the object's own timestamp shows.
  bool is_inferred = false;
  // A creation that follows the deletion of an object of the same name.
  bool is_replacement = false;

  // Whether it changed, or may have changed, a field whose path contains one of `parts`.
  [[nodiscard]] bool touches(std::span<const std::string> parts) const;
  // Whether it is a managed write that may have changed only fields other than those.
  [[nodiscard]] bool may_be_of_other_fields(std::span<const std::string> parts) const;
  // The edit as an answer shows it, with the fields that contain one of `parts` first.
  [[nodiscard]] Edit explained_by(std::span<const std::string> parts) const;
};

// Oldest first. Changes of status and of annotations are left out, and so is everything that the
// control plane wrote.
[[nodiscard]] std::vector<ObjectChange> changes_of(const ClusterView& cluster, const Name& name);

// The observation that shows the object's deletion. It is empty unless the object is gone.
[[nodiscard]] RawObject removal_of(const ClusterView& cluster, const Name& name);

// Adds the edits that diagnosers infer to those of `changes_of`, and remembers the results.
class ChangeHistory {
 public:
  ChangeHistory(const ClusterView& cluster, std::span<const Diagnoser> diagnosers)
      : cluster_(&cluster), diagnosers_(diagnosers) {}

  [[nodiscard]] const ClusterView& cluster() const { return *cluster_; }
  // The result is valid as long as the history is.
  [[nodiscard]] const std::vector<ObjectChange>& of(const Name& name);

 private:
  const ClusterView* cluster_;
  std::span<const Diagnoser> diagnosers_;
  std::map<Name, std::vector<ObjectChange>> known_;
};

}  // namespace recount::incident
