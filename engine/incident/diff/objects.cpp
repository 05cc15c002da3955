#include "engine/incident/diff/objects.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include <recount/error.hpp>

namespace recount::incident {

using capture::Form;

namespace {

// An audit log may name an object that nothing shows.
void add_audited_names(const ObjectArchive& archive, const Selection& selection,
                       std::set<Name>& names) {
  for (const Name& scope : archive.scopes()) {
    if (!selection.includes_scope(scope)) continue;
    for (const Name& name : archive.names_in(scope)) {
      if (name.name.empty() || !selection.includes(name)) continue;
      const ObjectArchive::Entry& first = archive.observations_of(name, Sequence::last).front();
      if (first.source == capture::CaptureType::audit && first.form < Form::gap) names.insert(name);
    }
  }
}

}  // namespace

std::set<Name> selected_names(const journal::Journal& journal, const ObjectArchive& archive,
                              const Selection& selection) {
  if (archive.is_empty() && !all_resource_names(journal).empty()) {
    throw UsageError(journal.name() +
                     ": this journal holds no captured objects; use `recount status` or `recount "
                     "timeline` to see its resources");
  }
  std::set<Name> names = resource_names(journal, selection);
  add_audited_names(archive, selection, names);
  selection.check_unambiguous(names);
  if (names.empty() && !selection.is_everything()) {
    std::set<Name> all = all_resource_names(journal);
    add_audited_names(archive, Selection("", std::nullopt, {}), all);
    selection.check_known(all, journal);
  }
  return names;
}

std::span<const ObjectArchive::Entry> from_last_whole_version(
    std::span<const ObjectArchive::Entry> entries) {
  const auto last =
      std::ranges::find(entries | std::views::reverse, Form::object, &ObjectArchive::Entry::form);
  if (last.base() == entries.begin()) return {};
  return {last.base() - 1, entries.end()};
}

std::string doubt_of(const RawObject& missed) {
  return fmt::format("{} may be gone: another dump lacks it, but does not prove that",
                     to_string(missed->name));
}

ObjectAnswer object_at(const journal::Journal& journal, const Selection& selection,
                       const Moment& moment) {
  if (!selection.has_name()) throw UsageError("name one object, as in deploy/web");
  const ObjectArchive archive(journal, Sequence::last);
  std::vector<RawObject> found;
  std::set<std::string> spaces;
  for (const Name& name : selected_names(journal, archive, selection)) {
    if (RawObject observation = archive.whole_version(name, moment.through)) {
      found.push_back(std::move(observation));
      spaces.insert(name.space);
    }
  }
  if (found.empty()) {
    throw UsageError(
        "the source does not show that object at that time; `recount timeline` shows when it does");
  }
  if (found.size() > 1) {
    throw UsageError(
        fmt::format("an object of that name exists in the namespaces {}; choose one with -n",
                    fmt::join(spaces, " and ")));
  }
  ObjectAnswer answer{.name = found.front()->name, .json = found.front()->json};
  if (found.front()->content > capture::Content::omitted) {
    const bool is_fragment = found.front()->content == capture::Content::fragment;
    answer.warnings.push_back(fmt::format(
        "this is worked out from the request at {}, which was logged without its result; {}",
        found.front()->where(),
        is_fragment ? "it has only the fields that patches have set"
                    : "it lacks what the API server added, such as its resourceVersion"));
  }
  for (const ObjectArchive::Entry& later :
       from_last_whole_version(archive.observations_of(found.front()->name, moment.through))) {
    if (later.form == Form::missed) {
      answer.warnings.push_back(doubt_of(archive.open(later)));
    } else if (later.form == Form::scale || later.form == Form::metadata ||
               later.form == Form::deleting || later.form == Form::unseen) {
      answer.warnings = {
          fmt::format("this is from {}; the write at {} changed it, and does not show it whole",
                      found.front()->where(), archive.open(later)->where())};
    }
  }
  return answer;
}

}  // namespace recount::incident
