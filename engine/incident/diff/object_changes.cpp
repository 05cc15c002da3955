#include "engine/incident/diff/object_changes.hpp"

#include <algorithm>
#include <iterator>
#include <tuple>

#include "engine/capture/kube/hidden_values.hpp"
#include "engine/capture/kube/object.hpp"

namespace recount::incident {
namespace {

using capture::Series;

// Whether the objects' versions prove that a field is the same in both.
bool is_proven_unchanged(const RawObject& before, const RawObject& after,
                         const std::string& section) {
  if (before->name != after->name || before->uid != after->uid) return false;
  if (!before->version.empty() && before->version == after->version) return true;
  if (section == "metadata" || section == "status") return false;
  const Name& name = after->name;
  if (name.group.empty()) {
    // The API server refuses a change to these values.
    if (name.kind == "Pod" || before["immutable"].is_true()) return true;
    // It keeps no generation for these kinds, so a generation is whatever a client has written.
    if (name.kind == "Secret" || name.kind == "ConfigMap") return false;
  }
  const std::optional<Generation> generation = capture::generation_of(before.object());
  return generation && generation == capture::generation_of(after.object());
}

// Release 1.0 kept nothing about the values that it hid, so any write may have changed any of them.
// That is worth saying only about data, and about a spec that is known to have been written to.
bool is_worth_reporting_unknown(const RawObject& after, const std::string& section) {
  return section == "data" || (section == "spec" && capture::generation_of(after.object()));
}

std::vector<FieldChange> hidden_changes(const RawObject& before, const FieldMap& before_fields,
                                        const RawObject& after, const FieldMap& after_fields) {
  std::vector<FieldChange> changes;
  if (before->hidden.empty() || after->hidden.empty()) return changes;
  const auto old_values = capture::hidden_values_of(*before, before.object());
  for (const auto& [path, value] : capture::hidden_values_of(*after, after.object())) {
    const auto old_value = old_values.find(path);
    const auto from = before_fields.find(path);
    const auto to = after_fields.find(path);
    if (old_value == old_values.end() || from == before_fields.end() || to == after_fields.end() ||
        from->second != to->second)
      continue;
    const bool is_comparable = value.is_comparable_with(old_value->second);
    if (is_comparable ? value == old_value->second
                      : is_proven_unchanged(before, after, section_of(path)))
      continue;
    if (value.series == Series::unknown && old_value->second.series == Series::unknown &&
        !is_worth_reporting_unknown(after, section_of(path)))
      continue;
    changes.push_back({path, from->second, to->second,
                       is_comparable ? HiddenChange::changed : HiddenChange::may_have_changed});
  }
  return changes;
}

}  // namespace

std::vector<FieldChange> changes_between(const RawObject& before, const FieldMap& before_fields,
                                         const RawObject& after, const FieldMap& after_fields) {
  std::vector<FieldChange> changes = diff_fields(before_fields, after_fields);
  std::ranges::move(hidden_changes(before, before_fields, after, after_fields),
                    std::back_inserter(changes));
  std::ranges::sort(changes, {}, [](const FieldChange& change) {
    return std::tuple<bool, const std::string&>(change.hidden == HiddenChange::may_have_changed,
                                                change.path);
  });
  return changes;
}

RawObject hidden_like(const RawObject& object, const RawObject& other) {
  if (!object->keeps_values || other->keeps_values) return object;
  return RawObject(capture::with_values_hidden(*object));
}

}  // namespace recount::incident
