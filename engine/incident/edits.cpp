#include "engine/incident/edits.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/format.h>

namespace recount::incident {
namespace {

using capture::Form;
using capture::Json;

// Empty if no one field tells the items apart.
std::string_view key_of_items(const std::vector<Json>& items) {
  for (const std::string_view key : {"name", "type"}) {
    std::set<std::string_view> values;
    for (const Json item : items) values.insert(item[key].text());
    if (values.size() == items.size() && !values.contains("")) return key;
  }
  return "";
}

// NOLINTNEXTLINE(misc-no-recursion): the parser caps the depth
void add_leaves(Json value, const std::string& path, Leaves& leaves) {
  if (!value || path == "metadata.managedFields" || path == "metadata.resourceVersion") return;
  if (value.is_text()) return capture::quote(leaves[path], value.text());
  if (!value.is_object() && !value.is_array()) leaves[path] = value.scalar();
  for (const auto& [key, member] : value.members()) {
    const std::string name(key);
    const bool is_plain = name.find_first_of("./") == std::string::npos;
    add_leaves(member, is_plain ? path + (path.empty() ? "" : ".") + name : path + '[' + name + ']',
               leaves);
  }
  const std::vector<Json> items = value.items();
  const std::string_view key = key_of_items(items);
  for (std::size_t index = 0; index < items.size(); ++index) {
    const std::string label = key.empty() ? std::to_string(index) : items[index][key].scalar();
    add_leaves(items[index], path + '[' + label + ']', leaves);
  }
}

std::string section_of(const std::string& path) { return path.substr(0, path.find_first_of(".[")); }

// The latest of one field manager.
struct Write {
  Time time;
  std::string manager;

  auto operator<=>(const Write&) const = default;
};

std::set<Write> writes_to(Json object, const std::string& section) {
  std::set<Write> writes;
  for (const Json entry : object["metadata"]["managedFields"].items()) {
    const std::optional<Time> time = entry["time"].time();
    if (time && entry["fieldsV1"]["f:" + section])
      writes.insert({*time, entry["manager"].scalar()});
  }
  return writes;
}

// Follows one name from observation to observation.
class Editor {
 public:
  void see(Exhibit seen) {
    if (seen->form == Form::object) {
      see_whole(std::move(seen));
    } else if (last_ && seen->form == Form::scale) {
      Leaves scaled = leaves_;
      scaled["spec.replicas"] = std::to_string(seen["spec"]["replicas"].integer().value_or(0));
      add(seen, std::move(scaled));
    } else if (seen->form == Form::unseen || seen->form == Form::metadata ||
               seen->form == Form::deleting) {
      unseen_writers_.insert(seen->user);
    }
  }

  std::vector<Edit> edits;

 private:
  void see_whole(Exhibit seen) {
    Leaves leaves = leaves_of(seen.object());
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
      if (seen->name.kind == "Secret" && edits.size() == first && last_->version != seen->version)
        start(seen, "data").fields = {
            {"data", "\"<hidden>\"", "\"<perhaps other hidden values>\""}};
      if (last_->template_hash != seen->template_hash && !is_shown) {
        start(seen, "spec").fields = {
            {"spec.template", "\"<hidden>\"", "\"<another hidden value>\""}};
      }
    }
    unseen_writers_.clear();
    last_ = std::move(seen);
  }

  void add(const Exhibit& seen, Leaves leaves) {
    std::string section;
    for (FieldChange& field : changes_between(leaves_, leaves)) {
      if (std::exchange(section, section_of(field.path)) != section) start(seen, section);
      if (edits.empty()) start(seen, section);
      edits.back().fields.push_back(std::move(field));
    }
    leaves_ = std::move(leaves);
  }

  Edit& start(const Exhibit& seen, const std::string& section) {
    Edit& edit = edits.emplace_back(Edit{.name = seen->name, .stamp = seen->stamp});
    seen.cite(edit.evidence, "the change");
    std::set<std::string> writers;
    if (!seen->user.empty()) {
      writers = unseen_writers_;
      writers.insert(seen->user);
    } else {
      // Between two dumps, or in a gap, several may have written.
      const std::set<Write> earlier = writes_to(last_.object(), section);
      for (const Write& write : writes_to(seen.object(), section)) {
        if (earlier.contains(write)) continue;
        writers.insert(write.manager);
        if (seen->source == capture::Source::dump) edit.stamp = {write.time, Timing::measured};
      }
    }
    edit.author = fmt::format("{}", fmt::join(writers, " or "));
    return edit;
  }

  Exhibit last_;
  Leaves leaves_;
  std::set<std::string> unseen_writers_;  // since the last whole version
};

}  // namespace

Leaves leaves_of(Json value, const std::string& path) {
  Leaves leaves;
  add_leaves(value, path, leaves);
  return leaves;
}

std::vector<FieldChange> changes_between(const Leaves& before, const Leaves& after) {
  std::vector<FieldChange> changes;
  for (const auto& [path, value] : before) {
    if (!after.contains(path)) changes.push_back({path, value, std::nullopt});
  }
  for (const auto& [path, value] : after) {
    const auto old = before.find(path);
    if (old == before.end()) {
      changes.push_back({path, std::nullopt, value});
    } else if (old->second != value) {
      changes.push_back({path, old->second, value});
    }
  }
  std::ranges::sort(changes, {}, &FieldChange::path);
  return changes;
}

std::pair<std::string, std::optional<Time>> last_manager(Json object, std::string_view section) {
  std::pair<std::string, std::optional<Time>> last;
  for (const Json entry : object["metadata"]["managedFields"].items()) {
    if (entry["fieldsV1"]["f:" + std::string(section)] && entry["time"].time() >= last.second)
      last = {entry["manager"].scalar(), entry["time"].time()};
  }
  return last;
}

std::vector<Edit> edits_in(const Evidence& evidence, std::span<const Evidence::Entry> entries) {
  Editor editor;
  for (const Evidence::Entry& entry : entries) editor.see(evidence.open(entry));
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
