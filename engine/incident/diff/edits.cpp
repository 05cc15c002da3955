#include "engine/incident/diff/edits.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "engine/capture/kube/object.hpp"
#include "engine/incident/diff/object_changes.hpp"
#include "engine/incident/query/audit_request.hpp"

namespace recount::incident {
namespace {

using capture::Form;

FieldMap fields_of(const RawObject& object) {
  FieldMap field_map = flatten_fields(object.object());
  field_map.erase("apiVersion");  // some captures omit these two fields
  field_map.erase("kind");
  return field_map;
}

// Attributes a change to the managed writes that `predicate` accepts. The writes' own times are
// used only for a dump, because a stream has a more exact time.
Attribution attribute(const RawObject& observation, const std::vector<ManagedWrite>& writes,
                      auto predicate) {
  std::set<std::string> managers;
  std::set<std::optional<Time>> times;
  for (const ManagedWrite& write : writes) {
    if (!predicate(write)) continue;
    managers.insert(write.manager);
    times.insert(write.time);
  }
  const bool is_dated =
      observation->source == capture::CaptureType::dump && !times.empty() && *times.begin();
  return {.stamp = is_dated ? Stamp{times.rbegin()->value_or(Time()), Timing::measured}
                            : observation->stamp,
          .author = fmt::format("{}", fmt::join(managers, " or "))};
}

// Collects the edits of one object from its observations, which must be added in order.
class EditCollector {
 public:
  void add_observation(RawObject observation) {
    if (observation->form == Form::object) {
      add_whole_version(std::move(observation));
    } else if (last_ && observation->form == Form::scale) {
      FieldMap scaled = field_map_;
      const auto replicas = capture::read_replicas(observation.object(), 0);
      scaled["spec.replicas"] = replicas ? std::to_string(*replicas) : "<unknown>";
      add_by_section(observation, diff_fields(field_map_, scaled));
      field_map_ = std::move(scaled);
    } else if (observation->form == Form::unseen || observation->form == Form::metadata ||
               observation->form == Form::deleting) {
      partial_writers_.insert(observation->user);
      if (observation->form == Form::unseen && is_write_by_client(*observation))
        unseen_writes_.push_back(std::move(observation));
    }
  }

  std::vector<Edit> edits;

 private:
  void add_whole_version(RawObject observation) {
    FieldMap field_map = fields_of(observation);
    const bool ends_fragment =
        last_->content == capture::Content::fragment && observation->content != last_->content;
    if (!last_ || last_->uid != observation->uid || ends_fragment) {
      edits.clear();
    } else if (last_->keeps_values == observation->keeps_values) {
      add_by_section(observation, changes_between(last_, field_map_, observation, field_map));
    } else {
      const RawObject before = hidden_like(last_, observation);
      const RawObject after = hidden_like(observation, last_);
      FieldMap before_fields = fields_of(before);
      // A write to /scale may have followed the last whole version.
      before_fields.erase("spec.replicas");
      before_fields.insert(field_map_.extract("spec.replicas"));
      add_by_section(observation, changes_between(before, before_fields, after, fields_of(after)));
    }
    field_map_ = std::move(field_map);
    partial_writers_.clear();
    unseen_writes_.clear();
    last_ = std::move(observation);
  }

  void add_by_section(const RawObject& observation, std::vector<FieldChange> changes) {
    // The API server added these defaults to an earlier patch, whose result was not logged.
    if (last_->content >= capture::Content::patched &&
        (observation->is_status_write() || observation->user.empty())) {
      std::erase_if(changes, [](const FieldChange& field) {
        return !field.from && section_of(field.path) == "spec";
      });
    }
    std::map<std::string, std::vector<FieldChange>> sections;
    for (FieldChange& field : changes) sections[section_of(field.path)].push_back(std::move(field));
    for (auto& section : sections) add_edit(observation, std::move(section.second));
  }

  void add_edit(const RawObject& observation, std::vector<FieldChange> fields) {
    Edit& edit = edits.emplace_back(
        Edit{.name = observation->name, .stamp = observation->stamp, .fields = std::move(fields)});
    observation.cite(edit.evidence, "the change");
    // The status was changed by writes that the log leaves out, and this write only shows it.
    if (observation->has_outdated_status() && section_of(edit.fields.front().path) == "status")
      return;
    if (observation->user.empty()) {
      if (unseen_writes_.empty() || !changes_spec(edit))
        return attribute_to_managers(observation, edit);
      return attribute_to_requests(edit);
    }
    std::set<std::string> writers = partial_writers_;
    writers.insert(observation->user);
    edit.author = fmt::format("{}", fmt::join(writers, " or "));
  }

  // A dump shows the change, and an audit log at level Metadata shows who wrote to the object.
  void attribute_to_requests(Edit& edit) const {
    std::set<std::string> writers;
    for (const RawObject& write : unseen_writes_) writers.insert(write->user);
    edit.author = fmt::format("{}", fmt::join(writers, " or "));
    edit.stamp = unseen_writes_.back()->stamp;
    if (unseen_writes_.size() > 1) edit.stamp.timing = Timing::estimated;
    unseen_writes_.back().cite(edit.evidence, "the request");
  }

  // A field manager owns the fields that it sets, but no manager owns a removed field. A watch
  // shows every single write, so there a removal is attributed to the manager that wrote the same
  // section. Between two dumps anyone may have removed the field, so the removal gets no author.
  void attribute_to_managers(const RawObject& observation, Edit& edit) const {
    const std::vector<ManagedWrite> writes = writes_between(last_.object(), observation.object());
    const auto made_change = [&](const ManagedWrite& write, const FieldChange& field) {
      if (observation->source != capture::CaptureType::dump && !field.to)
        return write.time && write.owns(section_of(field.path));
      return field.to && write.owns(field.path);
    };
    for (const FieldChange& field : edit.fields) {
      edit.attributions[field.path] =
          attribute(observation, writes,
                    [&](const ManagedWrite& write) { return made_change(write, field); });
    }
    Attribution whole = attribute(observation, writes, [&](const ManagedWrite& write) {
      return std::ranges::any_of(
          edit.fields, [&](const FieldChange& field) { return made_change(write, field); });
    });
    edit.stamp = whole.stamp;
    edit.author = std::move(whole.author);
  }

  RawObject last_;
  FieldMap field_map_;
  // The users who, since the last whole version, made writes that did not show the whole object.
  std::set<std::string> partial_writers_;
  // Those of the writes that could have changed the spec, unless Kubernetes itself made them.
  std::vector<RawObject> unseen_writes_;
};

}  // namespace

std::vector<Edit> edits_in(const ObjectArchive& archive,
                           std::span<const ObjectArchive::Entry> entries) {
  EditCollector collector;
  for (const ObjectArchive::Entry& entry : entries) collector.add_observation(archive.open(entry));
  return std::move(collector.edits);
}

std::vector<Edit> edits_made_by(const RawObject& observation, std::span<const RawObject> earlier) {
  EditCollector collector;
  for (const RawObject& version : earlier) collector.add_observation(version);
  collector.edits.clear();
  collector.add_observation(observation);
  return std::move(collector.edits);
}

Attribution attribution_of(const Edit& edit, const FieldChange& field) {
  const auto own = edit.attributions.find(field.path);
  return own != edit.attributions.end() ? own->second : Attribution{edit.stamp, edit.author};
}

bool changes_spec(const Edit& edit) {
  // The scheduler sets spec.nodeName on every Pod, so that edit explains nothing.
  if (edit.fields.size() == 1 && edit.fields.front().path == "spec.nodeName" &&
      !edit.fields.front().from)
    return false;
  return !edit.fields.empty() && section_of(edit.fields.front().path) == "spec";
}

}  // namespace recount::incident
