#include "engine/incident/diff/differences.hpp"

#include <algorithm>
#include <ranges>

#include <recount/error.hpp>
#include <recount/fields.hpp>

#include "engine/capture/kube/hidden_values.hpp"
#include "engine/capture/kube/object.hpp"
#include "engine/capture/redaction/credentials.hpp"
#include "engine/incident/diff/objects.hpp"
#include "engine/incident/query/audit_request.hpp"
#include "engine/incident/query/caveats.hpp"

namespace recount::incident {
namespace {

using capture::Form;
using Entries = std::span<const ObjectArchive::Entry>;

ObjectDiff difference_of(const RawObject& object, ObjectDiff::Type type, const RawObject& event) {
  ObjectDiff difference{
      .name = object->name,
      .uid = object->uid,
      .type = type,
      .stamp = event->stamp,
      .author = type == ObjectDiff::Type::first_seen ? "" : event->user,
      .has_controller = static_cast<bool>(capture::controller_of(object.object()))};
  if (!event->file.empty()) event.cite(difference.evidence, std::string(name_of(type)));
  return difference;
}

// The sum of two changes to one field. Whether a hidden value differs in the end cannot be told
// from the changes alone.
FieldChange combine(const FieldChange& first, const FieldChange& second) {
  const bool is_hidden = second.to && first.from == second.to &&
                         second.to->find(capture::hidden_marker) != std::string::npos;
  return {second.path, first.from, second.to,
          is_hidden ? HiddenChange::may_have_changed : HiddenChange::none};
}

// Bookkeeping stays with the edit that caused it, but is no edit by itself.
void order_edits_first(std::vector<ObjectDiff::Field>& fields) {
  const bool has_edit = std::ranges::any_of(fields, [](const ObjectDiff::Field& field) {
    return field.is_edit && field.role == FieldRole::spec;
  });
  for (ObjectDiff::Field& field : fields) field.is_edit &= has_edit;
  std::ranges::stable_partition(fields, &ObjectDiff::Field::is_edit);
}

// The first `baseline_count` entries are from before the start of the range, and only establish the
// starting values.
std::optional<ObjectDiff> net_change(const ObjectArchive& archive, Entries entries,
                                     std::size_t baseline_count, const RawObject& before,
                                     const RawObject& after, std::set<Name>& changed_back) {
  std::map<std::string, ObjectDiff::Field> fields;
  std::set<std::string> edited;
  ObjectDiff difference{
      .name = after->name,
      .uid = after->uid,
      .type = ObjectDiff::Type::changed,
      .has_controller = static_cast<bool>(capture::controller_of(after.object()))};
  const std::vector<Edit> edits = edits_in(archive, entries);
  const std::size_t earlier = edits_in(archive, entries.first(baseline_count)).size();
  for (const Edit& edit : edits | std::views::drop(earlier)) {
    for (const FieldChange& change : edit.fields) {
      FieldChange net = change;
      if (const auto so_far = fields.find(change.path); so_far != fields.end())
        net = combine(so_far->second.change, change);
      const auto [stamp, author] = attribution_of(edit, change);
      const FieldRole role = role_of(edit.name, change.path);
      const bool is_edit = role != FieldRole::status &&
                           may_be_edit({author, !edit.attributions.empty()}, after.object());
      if (is_edit && role == FieldRole::spec) edited.insert(change.path);
      fields[change.path] = {std::move(net), stamp, author, edit.evidence, role, is_edit};
    }
    difference.stamp = edit.stamp;
    difference.author = edit.author;
    difference.evidence = edit.evidence;
  }
  // A hidden value that changed several times may have changed back.
  const auto old_values = capture::hidden_values_of(*before, before.object());
  const auto new_values = capture::hidden_values_of(*after, after.object());
  for (auto& [path, field] : fields) {
    FieldChange& change = field.change;
    const auto from = old_values.find(path);
    const auto to = new_values.find(path);
    if (change.from == change.to && from != old_values.end() && to != new_values.end() &&
        from->second.is_comparable_with(to->second))
      change.hidden = from->second == to->second ? HiddenChange::none : HiddenChange::changed;
    if (change.from != change.to || change.hidden != HiddenChange::none) {
      difference.fields.push_back(std::move(field));
    } else if (edited.contains(path)) {
      changed_back.insert(after->name);
    }
  }
  order_edits_first(difference.fields);
  return difference.fields.empty() ? std::nullopt : std::optional(std::move(difference));
}

ObjectDiff::Request request_of(const RawObject& write, std::string what, capture::Json object) {
  const bool was_refused =
      write->form == Form::refused_create || write->form == Form::refused_delete;
  ObjectDiff::Request request{.what = std::move(what),
                              .stamp = write->stamp,
                              .author = write->user,
                              .is_edit = !was_refused && may_be_edit({write->user}, object),
                              .was_refused = was_refused};
  write.cite(request.evidence, "the request");
  return request;
}

// The request that started the deletion of an object, given its observations up to but not
// including its removal. The result is empty if no audit log shows one.
RawObject deletion_request_in(const ObjectArchive& archive, Entries entries) {
  RawObject first;
  for (const ObjectArchive::Entry& entry : entries | std::views::reverse) {
    if (entry.form == Form::refused_delete) continue;
    RawObject write = archive.open(entry);
    if (entry.form == Form::removal ||
        (entry.form == Form::object && !capture::is_deleting(write.object())))
      break;
    if (entry.form == Form::deleting || write->verb.starts_with("delete")) first = std::move(write);
  }
  return first;
}

// The removal of `object`, which the last of `entries` shows. A kubelet or a controller often only
// completes a deletion, so the request that started the deletion decides whether it is an edit.
ObjectDiff removal_of(const ObjectArchive& archive, Entries entries, const RawObject& object) {
  const RawObject end = archive.open(entries.back());
  const bool is_missing = capture::is_absence(end->form, end->source);
  ObjectDiff removal = difference_of(
      object, is_missing ? ObjectDiff::Type::missing : ObjectDiff::Type::removed, end);
  if (end->form != Form::removal) removal.author.clear();
  const RawObject start = deletion_request_in(archive, entries.first(entries.size() - 1));
  removal.is_edit = may_be_edit({start ? start->user : removal.author}, object.object());
  if (start && removal.is_edit && start->user != removal.author && !is_bare_request(*start, true))
    removal.requests.push_back(request_of(start, "deletion requested", object.object()));
  return removal;
}

// The arrival of the object that the first of `entries` shows, with the later changes of its spec.
ObjectDiff arrival_of(const ObjectArchive& archive, Entries entries, const RawObject& latest,
                      std::optional<Time> since, std::set<Name>& changed_back) {
  const RawObject start = archive.open(entries.front());
  ObjectDiff arrival = difference_of(
      latest, start->is_creation ? ObjectDiff::Type::created : ObjectDiff::Type::first_seen, start);
  const std::string manager = first_field_manager(start.object());
  if (start->user.empty()) {
    if (start->is_creation) arrival.author = manager;
    const bool is_new =
        start->is_creation || (since && start["metadata"]["creationTimestamp"].time() > since);
    arrival.is_edit = is_new && may_be_edit({manager, true}, start.object());
  } else {
    arrival.is_edit = !start->is_status_write() && may_be_edit({start->user}, start.object());
    if (arrival.is_edit && !start->is_creation) {
      arrival.requests.push_back(
          request_of(start, start->verb.starts_with("delete") ? "deletion requested" : "written to",
                     start.object()));
    }
  }
  if (auto net = net_change(archive, entries, 1, start, latest, changed_back))
    arrival.fields = std::move(net->fields);
  // Where a controller made the object, what controllers then do to it is a part of making it.
  const bool is_generated = arrival.has_controller || (start->is_creation && !arrival.is_edit);
  std::erase_if(arrival.fields, [&](const ObjectDiff::Field& field) {
    return field.role != FieldRole::spec || (is_generated && !field.is_edit);
  });
  return arrival;
}

// For an object that came and went within the range. The last of `entries` is its removal, and is
// not the only entry.
void add_removal_if_edit(const ObjectArchive& archive, const Name& name, Entries entries,
                         std::vector<ObjectDiff>& differences) {
  const RawObject object = archive.whole_version(name, entries[entries.size() - 2].sequence);
  if (!object) return;
  ObjectDiff removal = removal_of(archive, entries, object);
  if (removal.is_edit && !removal.author.empty()) differences.push_back(std::move(removal));
}

void add_differences(const ObjectArchive& archive, const Name& name, const Moment& since,
                     Sequence until, DiffAnswer& answer) {
  std::vector<ObjectDiff>& differences = answer.differences;
  const Entries earlier = archive.observations_of(name, since.through);
  const Entries all = archive.observations_of(name, until);
  if (all.size() == earlier.size()) return;
  RawObject before = archive.whole_version(name, since.through);
  const RawObject after = archive.whole_version(name, until);
  if (before && after && before->uid == after->uid) {
    const std::size_t baseline_count = from_last_whole_version(earlier).size();
    if (auto net = net_change(archive, all.subspan(earlier.size() - baseline_count), baseline_count,
                              before, after, answer.changed_back))
      differences.push_back(std::move(*net));
    if (all.back().form == Form::missed)
      answer.warnings.push_back(doubt_of(archive.open(all.back())));
    return;
  }
  for (std::size_t index = earlier.size(); index < all.size(); ++index) {
    const ObjectArchive::Entry& entry = all[index];
    const bool is_removal = entry.form == Form::removal;
    const bool is_compared = entry.form == Form::object && (before || after);
    const std::string uid = is_compared ? archive.open(entry)->uid : "";
    if (before && (is_removal || (is_compared && uid != before->uid))) {
      differences.push_back(removal_of(archive, all.first(index + 1), std::exchange(before, {})));
    } else if (is_removal && entry.source == capture::CaptureType::audit && index > 0) {
      add_removal_if_edit(archive, name, all.first(index + 1), differences);
    }
    if (after && is_compared && uid == after->uid)
      return differences.push_back(
          arrival_of(archive, all.subspan(index), after, since.time, answer.changed_back));
  }
}

// Adds the requests to the object's last difference, or else as a difference of their own.
void add_requests(const ObjectArchive& archive, const Name& name, Sequence since, Sequence until,
                  std::vector<ObjectDiff>& differences) {
  std::vector<ObjectDiff::Request> requests;
  RawObject last;
  bool is_known = false;
  const Entries shown = from_last_whole_version(archive.observations_of(name, until));
  for (const ObjectArchive::Entry& entry : archive.observations_of(name, until)) {
    if (entry.form != Form::object && entry.sequence > since) {
      if (RawObject write = archive.open(entry); is_bare_request(*write, is_known)) {
        const RawObject object = shown.empty() ? RawObject() : archive.open(shown.front());
        requests.push_back(request_of(write, describe_request(*write), object.object()));
        last = std::move(write);
      }
    }
    is_known = entry.form == Form::object || (is_known && entry.form != Form::removal);
  }
  if (requests.empty()) return;
  if (differences.empty() || differences.back().name != name) {
    // An object that the capture shows from its creation to its removal makes no net difference.
    if (!is_known &&
        std::ranges::count(archive.observations_of(name, until), Form::object,
                           &ObjectArchive::Entry::form) > 0 &&
        last->form != Form::unseen)
      return;
    differences.push_back(difference_of(
        last, last->form == Form::removal ? ObjectDiff::Type::removed : ObjectDiff::Type::written,
        last));
    differences.back().is_edit =
        last->form == Form::removal && std::ranges::any_of(requests, &ObjectDiff::Request::is_edit);
  }
  ObjectDiff& difference = differences.back();
  const std::vector<Citation>& own = difference.evidence;
  if (difference.type == ObjectDiff::Type::removed && !own.empty() &&
      own.front().file == last->file && own.front().line == last->line)
    requests.pop_back();
  std::ranges::move(requests, std::back_inserter(difference.requests));
  std::ranges::stable_sort(difference.requests, {},
                           [](const ObjectDiff::Request& request) { return request.stamp.time; });
}

// A gap between the two moments hides no net difference, but a gap at either of them may.
std::vector<std::string> gaps_at_ends(const journal::Journal& journal, const ObjectArchive& archive,
                                      const Moment* since, const Moment& until) {
  if (archive.scopes({Form::gap}).empty()) return {};
  std::vector<std::string> warnings = open_gap_warnings(journal, until);
  if (since == nullptr) return warnings;
  for (const std::string& warning : open_gap_warnings(journal, *since)) {
    if (std::ranges::count(warnings, warning) == 0) warnings.push_back("at --since, " + warning);
  }
  return warnings;
}

}  // namespace

std::optional<Time> ObjectDiff::last_edit_time() const {
  std::optional<Time> last;
  const auto add = [&](const auto& change) {
    if (change.is_edit) last = std::max(last, std::optional(change.stamp.time));
  };
  add(*this);
  std::ranges::for_each(fields, add);
  std::ranges::for_each(requests, add);
  return last;
}

DiffAnswer differences_between(const journal::Journal& journal, const Selection& selection,
                               const Moment& since, const Moment& until, Sequence requests_after) {
  if (since.through > until.through || since.time > until.time)
    throw UsageError("--until is before the source starts");
  const ObjectArchive archive(journal, Sequence::last);
  DiffAnswer answer;
  answer.warnings =
      gaps_at_ends(journal, archive, requests_after == Sequence::none ? nullptr : &since, until);
  for (const Name& name : selected_names(journal, archive, selection)) {
    add_differences(archive, name, since, until.through, answer);
    add_requests(archive, name, requests_after, until.through, answer.differences);
  }
  std::ranges::stable_sort(answer.differences, {}, [](const ObjectDiff& difference) {
    return difference.last_edit_time().value_or(Time::max());
  });
  return answer;
}

void keep_only_spec(DiffAnswer& answer, bool keeps_generated) {
  for (ObjectDiff& difference : answer.differences) {
    std::erase_if(difference.fields,
                  [](const ObjectDiff::Field& field) { return field.role != FieldRole::spec; });
    std::erase_if(difference.requests,
                  [](const ObjectDiff::Request& request) { return request.was_refused; });
  }
  answer.left_out = std::erase_if(answer.differences, [&](const ObjectDiff& difference) {
    const bool has_writes = !difference.fields.empty() || !difference.requests.empty();
    if (!has_writes && !difference.is_arrival_or_removal()) return true;
    if (keeps_generated || difference.has_edit()) return false;
    const bool is_gone = difference.type == ObjectDiff::Type::removed ||
                         difference.type == ObjectDiff::Type::missing;
    return difference.has_controller || !(has_writes || is_gone);
  });
}

}  // namespace recount::incident
