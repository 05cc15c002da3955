#include "engine/incident/diff/edits.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "engine/capture/kube/object.hpp"
#include "engine/capture/redaction/credentials.hpp"

namespace recount::incident {
namespace {

using capture::Form;

std::string section_of(const std::string& path) { return path.substr(0, path.find_first_of(".[")); }

bool has_hidden_data(const FieldMap& field_map) {
  return std::ranges::any_of(field_map, [](const auto& field) {
    return section_of(field.first) == "data" &&
           field.second.find(capture::hidden_marker) != std::string::npos;
  });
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
      add_changed_sections(observation, std::move(scaled));
    } else if (observation->form == Form::unseen || observation->form == Form::metadata ||
               observation->form == Form::deleting) {
      partial_writers_.insert(observation->user);
    }
  }

  std::vector<Edit> edits;

 private:
  void add_whole_version(RawObject observation) {
    FieldMap field_map = flatten_fields(observation.object());
    field_map.erase("apiVersion");  // some captures omit these two fields
    field_map.erase("kind");
    if (!last_ || last_->uid != observation->uid) {
      edits.clear();
      field_map_ = std::move(field_map);
    } else {
      const std::size_t first = edits.size();
      add_changed_sections(observation, std::move(field_map));
      const auto shows_template = [](const FieldChange& field) {
        return field.path.starts_with("spec.template");
      };
      const bool is_shown = std::any_of(
          edits.begin() + std::ptrdiff_t(first), edits.end(),
          [&](const Edit& edit) { return std::ranges::any_of(edit.fields, shows_template); });
      if (edits.size() == first && last_->version != observation->version &&
          has_hidden_data(field_map_))
        add_edit(observation, {{"data", "\"<hidden>\"", "\"<perhaps other hidden values>\""}});
      if (last_->template_hash != observation->template_hash && !is_shown)
        add_edit(observation, {{"spec.template", "\"<hidden>\"", "\"<another hidden value>\""}});
    }
    partial_writers_.clear();
    last_ = std::move(observation);
  }

  void add_changed_sections(const RawObject& observation, FieldMap field_map) {
    std::map<std::string, std::vector<FieldChange>> sections;
    for (FieldChange& field : diff_fields(field_map_, field_map))
      sections[section_of(field.path)].push_back(std::move(field));
    for (auto& section : sections) add_edit(observation, std::move(section.second));
    field_map_ = std::move(field_map);
  }

  void add_edit(const RawObject& observation, std::vector<FieldChange> fields) {
    Edit& edit = edits.emplace_back(
        Edit{.name = observation->name, .stamp = observation->stamp, .fields = std::move(fields)});
    observation.cite(edit.evidence, "the change");
    if (observation->user.empty()) return attribute_to_managers(observation, edit);
    std::set<std::string> writers = partial_writers_;
    writers.insert(observation->user);
    edit.author = fmt::format("{}", fmt::join(writers, " or "));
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
};

}  // namespace

std::vector<Edit> edits_in(const ObjectArchive& archive,
                           std::span<const ObjectArchive::Entry> entries) {
  EditCollector collector;
  for (const ObjectArchive::Entry& entry : entries) collector.add_observation(archive.open(entry));
  return std::move(collector.edits);
}

bool changes_spec(const Edit& edit) {
  // The scheduler sets spec.nodeName on every Pod, so that edit explains nothing.
  if (edit.fields.size() == 1 && edit.fields.front().path == "spec.nodeName" &&
      !edit.fields.front().from)
    return false;
  return !edit.fields.empty() && section_of(edit.fields.front().path) == "spec";
}

}  // namespace recount::incident
