#include "engine/incident/timeline/spec_changes.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include <recount/detail/codec.hpp>

#include "engine/incident/diff/intent.hpp"
#include "engine/incident/query/audit_request.hpp"

namespace recount::incident {
namespace {

using capture::Form;

std::size_t hash_of_spec(const RawObject& version) {
  std::string text(1, static_cast<char>(version->content));
  version.object().each_member([&](std::string_view key, capture::Json value) {
    if (key != "status" && key != "metadata") (text += key) += value.json();
  });
  version["metadata"].each_member([&](std::string_view key, capture::Json value) {
    if (key != "managedFields" && key != "resourceVersion") (text += key) += value.json();
  });
  for (const capture::OpaqueValue& value : version->hidden)
    text += fmt::format(" {}:{}", fmt::underlying(value.series), value.id);
  // Release 1.0 kept nothing about hidden values, so any write may have changed them.
  if (version->is_format_1 || version->was_format_1) text += version->version;
  return std::hash<std::string>()(text);
}

// Outside the spec, controllers keep their own labels, annotations and lists of endpoints, which
// are no changes of spec.
bool is_change_of_spec(const Edit& edit, const FieldChange& field, capture::Json object) {
  if (role_of(edit.name, field.path) != FieldRole::spec) return false;
  if (section_of(field.path) == "spec") return changes_spec(edit);
  return may_be_edit({attribution_of(edit, field).author, !edit.attributions.empty()}, object);
}

}  // namespace

std::vector<SpecChange> SpecChangeFinder::read(const journal::Journal& journal, Sequence through) {
  through = std::min(through, journal.head());
  read_observations_of(journal, next_, through, std::bind_front(&Selection::includes, selection_),
                       false, [&](Sequence sequence, std::string_view bytes) {
                         auto observation = decode<capture::Observation>(bytes);
                         if (observation.form < Form::gap && selection_->includes(observation.name))
                           add(sequence, RawObject(std::move(observation)), bytes);
                       });
  next_ = std::max(next_, through + 1);
  return std::exchange(found_, {});
}

void SpecChangeFinder::add(Sequence sequence, const RawObject& observation,
                           std::string_view bytes) {
  if (observation->form == Form::object) return add_whole_version(sequence, observation, bytes);
  const auto known = baselines_.find(observation->name);
  // The clues list the writes to an object that the capture does not show.
  if (known == baselines_.end()) return;
  if (observation->form == Form::removal) {
    if (!is_bare_request(*observation, true))
      add_whole_change(sequence, observation, SpecChange::Type::removed, observation->user);
    baselines_.erase(known);
    return;
  }
  if (observation->form == Form::refused_create || observation->form == Form::refused_delete)
    return;
  Baseline& baseline = known->second;
  if (observation->form == Form::scale) {
    compare(sequence, observation, baseline);
    baseline.spec_hash.reset();
    baseline.is_scaled = true;
  }
  baseline.observations.push_back(file_.append(bytes));
}

void SpecChangeFinder::add_whole_version(Sequence sequence, const RawObject& observation,
                                         std::string_view bytes) {
  Baseline& baseline = baselines_[observation->name];
  // Most objects are seen only once, so the first version is hashed only when a second one comes.
  std::optional<std::size_t> spec_hash;
  if (!baseline.observations.empty()) {
    if (!baseline.spec_hash && !baseline.is_scaled)
      baseline.spec_hash = hash_of_spec(read_copy(baseline.observations.front()));
    spec_hash = hash_of_spec(observation);
    if (baseline.spec_hash == spec_hash) return baseline.observations.resize(1);
  }
  if (!baseline.observations.empty() && baseline.uid == observation->uid) {
    compare(sequence, observation, baseline);
  } else if (observation->is_creation) {
    add_whole_change(
        sequence, observation, SpecChange::Type::created,
        observation->user.empty() ? first_field_manager(observation.object()) : observation->user);
  } else if (!observation->is_status_write() &&
             may_be_edit({observation->user}, observation.object())) {
    add_whole_change(sequence, observation, SpecChange::Type::written, observation->user);
  }
  baseline = {{file_.append(bytes)}, observation->uid, spec_hash};
}

RawObject SpecChangeFinder::read_copy(journal::TempFile::Extent stored) const {
  return RawObject(decode<capture::Observation>(file_.read(stored)));
}

void SpecChangeFinder::compare(Sequence sequence, const RawObject& observation,
                               const Baseline& baseline) {
  if (sequence <= after_) return;
  std::vector<RawObject> earlier;
  earlier.reserve(baseline.observations.size());
  for (const journal::TempFile::Extent& stored : baseline.observations)
    earlier.push_back(read_copy(stored));
  std::vector<SpecChange> changes;
  for (const Edit& edit : edits_made_by(observation, earlier)) {
    for (const FieldChange& field : edit.fields) {
      if (!is_change_of_spec(edit, field, earlier.front().object())) continue;
      const Attribution writer = attribution_of(edit, field);
      auto change = std::ranges::find_if(changes, [&](const SpecChange& other) {
        return other.stamp == writer.stamp && other.author == writer.author;
      });
      if (change == changes.end()) {
        change = changes.insert(change, {.sequence = sequence,
                                         .stamp = writer.stamp,
                                         .name = edit.name,
                                         .uid = baseline.uid,
                                         .type = SpecChange::Type::changed,
                                         .author = writer.author,
                                         .evidence = edit.evidence});
      }
      change->fields.push_back(field);
    }
  }
  std::ranges::stable_sort(changes, {}, [](const SpecChange& change) { return change.stamp.time; });
  std::ranges::move(changes, std::back_inserter(found_));
}

void SpecChangeFinder::add_whole_change(Sequence sequence, const RawObject& observation,
                                        SpecChange::Type type, std::string author) {
  // Without an author, the transitions already say all that is known.
  if (sequence <= after_ || author.empty()) return;
  found_.push_back({.sequence = sequence,
                    .stamp = observation->stamp,
                    .name = observation->name,
                    .uid = observation->uid,
                    .type = type,
                    .author = std::move(author)});
  observation.cite(found_.back().evidence, "the change");
}

}  // namespace recount::incident
