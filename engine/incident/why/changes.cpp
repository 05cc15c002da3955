#include "engine/incident/why/changes.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include <fmt/format.h>

#include "engine/capture/kube/newest_time.hpp"
#include "engine/incident/diff/writers.hpp"
#include "engine/incident/query/audit_request.hpp"

namespace recount::incident {
namespace {

using capture::CaptureType;
using capture::Form;
using Entries = std::span<const ObjectArchive::Entry>;

// Two times that are this close may be of one write, because an object's times are whole seconds.
constexpr std::chrono::seconds same_write(2);

bool contains_any(const std::string& path, std::span<const std::string> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) {
    return part.starts_with('^') ? path.starts_with(part.substr(1))
                                 : path.find(part) != std::string::npos;
  });
}

// Whether a change of the field can make a cluster behave differently.
bool is_significant(const std::string& path) {
  const std::string section = section_of(path);
  if (section == "metadata")
    return path.starts_with("metadata.labels") || path.starts_with("metadata.finalizers") ||
           (path.starts_with("metadata.annotations") &&
            (path.ends_with("paused]") || path.ends_with("is-default-class]")));
  return section != "status" && section != "kind" && section != "apiVersion";
}

ObjectChange change_by(ObjectChange::Type type, const RawObject& write, std::string summary) {
  ObjectChange change{.type = type,
                      .edit = {.name = write->name,
                               .stamp = write->stamp,
                               .author = write->user,
                               .summary = std::move(summary)}};
  write.cite(change.edit.evidence, "the change");
  return change;
}

// The fields that each field manager owns, of those that are significant.
std::vector<std::pair<ManagedWrite, FieldMap>> fields_by_manager(const RawObject& object) {
  std::vector<std::pair<ManagedWrite, FieldMap>> all;
  std::optional<FieldMap> fields;
  for (const ManagedWrite& write : writes_between({}, object.object())) {
    if (is_control_plane_writer(write.manager)) continue;
    if (!fields) fields = flatten_fields(object.object());
    FieldMap owned;
    for (const auto& field : *fields) {
      if (is_significant(field.first) && write.owns(field.first)) owned.insert(field);
    }
    if (!owned.empty()) all.emplace_back(write, std::move(owned));
  }
  return all;
}

// The changes from before the capture first shows the object, which only its metadata records.
void add_earlier_changes(const RawObject& first, std::vector<ObjectChange>& changes) {
  const std::optional<Time> created = creation_time(first);
  for (auto& [write, owned] : fields_by_manager(first)) {
    const bool is_creation = created && write.time && *write.time <= *created + same_write;
    ObjectChange change = is_creation
                              ? change_by(ObjectChange::Type::creation, first, "it was created")
                              : change_by(ObjectChange::Type::managed_write, first, "");
    const bool is_this_write = write.time && !first->user.empty() && !first->is_status_write() &&
                               first->stamp.time <= *write.time + same_write;
    if (!is_this_write) change.edit.author = write.manager;
    change.edit.stamp = write.time ? Stamp{*write.time, Timing::measured} : Stamp();
    change.owned_fields = std::move(owned);
    change.is_inferred = is_creation;
    changes.push_back(std::move(change));
  }
}

// Turns observations into the changes that are not edits. They must be added in order.
class LifeCycle {
 public:
  explicit LifeCycle(std::vector<ObjectChange>& changes) : changes_(&changes) {}

  void add(const RawObject& seen) {
    if (seen->is_creation && seen->form != Form::refused_create) {
      add_creation(seen);
    } else if (seen->form == Form::object && !is_shown_) {
      add_earlier_changes(seen, *changes_);
    } else if (seen->form == Form::unseen && is_write_by_client(*seen) &&
               seen->verb != "deletecollection") {
      changes_->push_back(
          change_by(ObjectChange::Type::unlogged_write, seen,
                    "it was " + describe_request(*seen) + "; the audit log does not show how"));
    }
    is_shown_ |= seen->form == Form::object;
    const bool is_deletion = seen->form == Form::removal || seen->form == Form::deleting ||
                             seen["metadata"]["deletionTimestamp"];
    if (is_deletion && !is_deleted_) add_deletion(seen);
    if (seen->form == Form::removal) is_shown_ = false;
    if (seen->form == Form::object && !is_deletion) forget_deletion();
  }

 private:
  void add_creation(const RawObject& seen) {
    const bool is_replacement = is_deleted_;
    forget_deletion();
    ObjectChange& change = changes_->emplace_back(
        change_by(ObjectChange::Type::creation, seen,
                  is_replacement ? "it was deleted and created again" : "it was created"));
    change.is_replacement = is_replacement;
    if (seen->user.empty()) change.edit.author = last_field_manager(seen.object(), "spec").first;
  }

  void add_deletion(const RawObject& seen) {
    is_deleted_ = true;
    ObjectChange& change =
        changes_->emplace_back(change_by(ObjectChange::Type::deletion, seen, "it was deleted"));
    if (seen->source == CaptureType::audit && seen->verb.starts_with("delete")) return;
    if (seen->subresource == "eviction") return;
    change.edit.author.clear();
    const capture::Json metadata = seen["metadata"];
    const std::optional<Time> requested = capture::deletion_request_time(metadata);
    if (const auto time = requested ? requested : metadata["deletionTimestamp"].time())
      change.edit.stamp = {*time, Timing::measured};
  }

  // A deletion explains nothing once the object exists again.
  void forget_deletion() {
    if (std::exchange(is_deleted_, false))
      std::erase_if(*changes_, [](const ObjectChange& old) {
        return old.type == ObjectChange::Type::deletion;
      });
  }

  std::vector<ObjectChange>* changes_;
  bool is_shown_ = false;
  bool is_deleted_ = false;
};

bool is_near(const Stamp& one, const Stamp& other, Duration distance) {
  return one.known() && other.known() && std::chrono::abs(one.time - other.time) <= distance;
}

// Where a dump and an audit log show one write, the dump has its fields and the log has its user.
void join_unlogged_writes(std::vector<ObjectChange>& changes) {
  std::vector<ObjectChange> unlogged;
  std::ranges::copy_if(changes, std::back_inserter(unlogged), [](const ObjectChange& change) {
    return change.type == ObjectChange::Type::unlogged_write;
  });
  for (ObjectChange& change : changes) {
    for (const ObjectChange& write : unlogged) {
      if (change.type == ObjectChange::Type::managed_write &&
          is_near(change.edit.stamp, write.edit.stamp, same_write))
        change.edit.author = write.edit.author;
    }
  }
}

void sort_by_time(std::vector<ObjectChange>& changes) {
  std::ranges::stable_sort(changes, {},
                           [](const ObjectChange& change) { return change.edit.stamp.known(); });
}

}  // namespace

bool ObjectChange::touches(std::span<const std::string> parts) const {
  // A write to an object that holds nothing but data most likely changed that.
  if (type == Type::unlogged_write)
    return std::ranges::any_of(parts,
                               [](std::string_view part) { return part.starts_with("^data"); });
  const auto is_wanted = [&](const std::string& path) { return contains_any(path, parts); };
  return std::ranges::any_of(edit.fields, is_wanted, &FieldChange::path) ||
         (type == Type::managed_write &&
          std::ranges::any_of(owned_fields | std::views::keys, is_wanted));
}

bool ObjectChange::may_be_of_other_fields(std::span<const std::string> parts) const {
  // A manager owns the name of each list item that it writes to.
  return type == Type::managed_write &&
         std::ranges::any_of(owned_fields | std::views::keys, [&](const std::string& path) {
           return !contains_any(path, parts) && !path.ends_with(".name");
         });
}

Edit ObjectChange::explained_by(std::span<const std::string> parts) const {
  constexpr std::size_t max_values = 3;
  Edit shown = edit;
  std::ranges::stable_partition(
      shown.fields, [&](const FieldChange& field) { return contains_any(field.path, parts); });
  if (type != Type::managed_write) return shown;
  std::vector<std::string> values;
  for (const auto& [path, value] : owned_fields) {
    if (parts.empty() || contains_any(path, parts)) values.push_back(path + " is " + value);
  }
  shown.summary =
      values.empty() || values.size() > max_values
          ? "it was written to; a dump does not show how"
          : fmt::format("{}; a dump does not show the earlier value", fmt::join(values, ", and "));
  return shown;
}

std::vector<ObjectChange> changes_of(const ClusterView& cluster, const Name& name) {
  const ObjectArchive& archive = cluster.archive();
  const Entries entries = archive.observations_of(name, cluster.last_record());
  std::vector<ObjectChange> changes;
  LifeCycle life_cycle(changes);
  for (const ObjectArchive::Entry& entry : entries) life_cycle.add(archive.open(entry));
  join_unlogged_writes(changes);
  for (Edit& edit : edits_in(archive, entries)) {
    std::erase_if(edit.fields,
                  [](const FieldChange& field) { return !is_significant(field.path); });
    // The scheduler sets spec.nodeName on every Pod, and a watch does not say who did.
    const bool is_binding = edit.fields.size() == 1 && edit.fields.front().path == "spec.nodeName";
    if (!edit.fields.empty() && !is_binding) changes.push_back({.edit = std::move(edit)});
  }
  std::erase_if(changes, [](const ObjectChange& change) {
    return is_control_plane_writer(change.edit.author);
  });
  sort_by_time(changes);
  return changes;
}

RawObject removal_of(const ClusterView& cluster, const Name& name) {
  const Entries entries = cluster.archive().observations_of(name, cluster.last_record());
  return !entries.empty() && entries.back().form == Form::removal
             ? cluster.archive().open(entries.back())
             : RawObject();
}

const std::vector<ObjectChange>& ChangeHistory::of(const Name& name) {
  const auto [entry, is_new] = known_.try_emplace(name);
  std::vector<ObjectChange>& changes = entry->second;
  if (!is_new) return changes;
  changes = changes_of(*cluster_, name);
  const std::optional<ResourceView> resource = cluster_->find(name);
  for (const Diagnoser& diagnoser : diagnosers_) {
    if (!resource || diagnoser.infer_edits == nullptr || !diagnoser.matcher.matches(*resource))
      continue;
    for (Edit& edit : diagnoser.infer_edits(*resource)) {
      // A controller may take this long to act on a change, and so to leave a trace of it.
      const auto is_same = [&](const ObjectChange& change) {
        return is_near(change.edit.stamp, edit.stamp, std::chrono::seconds(30)) &&
               change.edit.stamp.time <= edit.stamp.time + same_write;
      };
      const auto shows_it = [&](const ObjectChange& change) {
        const auto is_in_edit = [&](const FieldChange& field) {
          return std::ranges::count(edit.fields, field.path, &FieldChange::path) > 0;
        };
        return std::ranges::any_of(change.edit.fields, is_in_edit) &&
               (is_same(change) || change.edit.stamp.timing != Timing::measured);
      };
      if (std::ranges::any_of(changes, shows_it)) continue;
      std::erase_if(changes, [&](const ObjectChange& change) {
        return change.type >= ObjectChange::Type::managed_write && is_same(change);
      });
      changes.push_back({.edit = std::move(edit)});
    }
    sort_by_time(changes);
  }
  return changes;
}

}  // namespace recount::incident
