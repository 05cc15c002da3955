#include "engine/incident/diff/edits.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "engine/capture/kube/credentials.hpp"

namespace recount::incident {
namespace {

using capture::Form;

std::string section_of(const std::string& path) { return path.substr(0, path.find_first_of(".[")); }

bool hides_data(const FieldMap& leaves) {
  return std::ranges::any_of(leaves, [](const auto& leaf) {
    return section_of(leaf.first) == "data" &&
           leaf.second.find(capture::hidden_marker) != std::string::npos;
  });
}

// Of those writes that `fits` accepts. Only a dump has no better time than theirs.
Credit credit(const RawObject& seen, const std::vector<ManagedWrite>& writes, auto fits) {
  std::set<std::string> managers;
  std::set<std::optional<Time>> times;
  for (const ManagedWrite& write : writes) {
    if (!fits(write)) continue;
    managers.insert(write.manager);
    times.insert(write.time);
  }
  const bool is_dated = seen->source == capture::Source::dump && !times.empty() && *times.begin();
  return {
      .stamp = is_dated ? Stamp{times.rbegin()->value_or(Time()), Timing::measured} : seen->stamp,
      .author = fmt::format("{}", fmt::join(managers, " or "))};
}

// Follows one name from observation to observation.
class Editor {
 public:
  void see(RawObject seen) {
    if (seen->form == Form::object) {
      see_whole(std::move(seen));
    } else if (last_ && seen->form == Form::scale) {
      FieldMap scaled = leaves_;
      scaled["spec.replicas"] = std::to_string(seen["spec"]["replicas"].integer().value_or(0));
      add(seen, std::move(scaled));
    } else if (seen->form == Form::unseen || seen->form == Form::metadata ||
               seen->form == Form::deleting) {
      unseen_writers_.insert(seen->user);
    }
  }

  std::vector<Edit> edits;

 private:
  void see_whole(RawObject seen) {
    FieldMap leaves = flatten_fields(seen.object());
    leaves.erase("apiVersion");  // not every capture of it has these
    leaves.erase("kind");
    if (!last_ || last_->uid != seen->uid) {
      edits.clear();
      leaves_ = std::move(leaves);
    } else {
      const std::size_t first = edits.size();
      add(seen, std::move(leaves));
      const auto shows_template = [](const FieldChange& field) {
        return field.path.starts_with("spec.template");
      };
      const bool is_shown = std::any_of(
          edits.begin() + std::ptrdiff_t(first), edits.end(),
          [&](const Edit& edit) { return std::ranges::any_of(edit.fields, shows_template); });
      if (edits.size() == first && last_->version != seen->version && hides_data(leaves_))
        add_edit(seen, {{"data", "\"<hidden>\"", "\"<perhaps other hidden values>\""}});
      if (last_->template_hash != seen->template_hash && !is_shown)
        add_edit(seen, {{"spec.template", "\"<hidden>\"", "\"<another hidden value>\""}});
    }
    unseen_writers_.clear();
    last_ = std::move(seen);
  }

  void add(const RawObject& seen, FieldMap leaves) {
    std::map<std::string, std::vector<FieldChange>> sections;
    for (FieldChange& field : diff_fields(leaves_, leaves))
      sections[section_of(field.path)].push_back(std::move(field));
    for (auto& section : sections) add_edit(seen, std::move(section.second));
    leaves_ = std::move(leaves);
  }

  void add_edit(const RawObject& seen, std::vector<FieldChange> fields) {
    Edit& edit = edits.emplace_back(
        Edit{.name = seen->name, .stamp = seen->stamp, .fields = std::move(fields)});
    seen.cite(edit.evidence, "the change");
    if (seen->user.empty()) return credit_managers(seen, edit);
    std::set<std::string> writers = unseen_writers_;
    writers.insert(seen->user);
    edit.author = fmt::format("{}", fmt::join(writers, " or "));
  }

  // Whoever changes a field comes to own it, but none owns what was removed. A watch shows each
  // write, so there the writer of the section did that too. Between dumps anyone may have.
  void credit_managers(const RawObject& seen, Edit& edit) const {
    const std::vector<ManagedWrite> writes = writes_between(last_.object(), seen.object());
    const auto made = [&](const ManagedWrite& write, const FieldChange& field) {
      if (seen->source != capture::Source::dump && !field.to)
        return write.time && write.owns(section_of(field.path));
      return field.to && write.owns(field.path);
    };
    for (const FieldChange& field : edit.fields) {
      edit.credits[field.path] =
          credit(seen, writes, [&](const ManagedWrite& write) { return made(write, field); });
    }
    Credit whole = credit(seen, writes, [&](const ManagedWrite& write) {
      return std::ranges::any_of(edit.fields,
                                 [&](const FieldChange& field) { return made(write, field); });
    });
    edit.stamp = whole.stamp;
    edit.author = std::move(whole.author);
  }

  RawObject last_;
  FieldMap leaves_;
  std::set<std::string> unseen_writers_;  // since the last whole version
};

}  // namespace

std::vector<Edit> edits_in(const ObjectArchive& evidence,
                           std::span<const ObjectArchive::Entry> entries) {
  Editor editor;
  for (const ObjectArchive::Entry& entry : entries) editor.see(evidence.open(entry));
  return std::move(editor.edits);
}

bool changes_spec(const Edit& edit) {
  // The scheduler does that to every Pod.
  if (edit.fields.size() == 1 && edit.fields.front().path == "spec.nodeName" &&
      !edit.fields.front().from)
    return false;
  return !edit.fields.empty() && section_of(edit.fields.front().path) == "spec";
}

}  // namespace recount::incident
