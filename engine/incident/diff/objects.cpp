#include "engine/incident/diff/objects.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include <recount/error.hpp>
#include <recount/fields.hpp>

namespace recount::incident {
namespace {

using capture::Form;
using Entries = std::span<const ObjectArchive::Entry>;

std::set<Name> selected(const journal::Journal& journal, const ObjectArchive& evidence,
                        const Selection& selection) {
  std::set<Name> names = all_resource_names(journal);
  if (evidence.by_name().empty() && !names.empty()) {
    throw UsageError(journal.name() +
                     ": it holds no captured objects; `recount status` and `recount timeline` "
                     "show what it does hold");
  }
  selection.check_unambiguous(names);
  if (!selection.is_everything()) selection.check_known(names, journal.base());
  std::erase_if(names, [&](const Name& name) { return !selection.includes(name); });
  return names;
}

// From the last whole version on.
Entries tail_of(Entries entries) {
  const auto last =
      std::ranges::find(entries | std::views::reverse, Form::object, &ObjectArchive::Entry::form);
  return last.base() == entries.begin() ? Entries() : Entries(last.base() - 1, entries.end());
}

ObjectDiff difference_of(const RawObject& subject, ObjectDiff::Type type, const RawObject& news) {
  ObjectDiff difference{.name = subject->name,
                        .uid = subject->uid,
                        .type = type,
                        .stamp = news->stamp,
                        .author = type == ObjectDiff::Type::first_seen ? "" : news->user};
  if (!news->file.empty()) news.cite(difference.evidence, std::string(name_of(type)));
  return difference;
}

// `known` is how many of the entries are from before the first moment.
std::optional<ObjectDiff> net_change(const ObjectArchive& evidence, Entries entries,
                                     std::size_t known, const RawObject& after) {
  std::map<std::string, ObjectDiff::Field> fields;
  ObjectDiff difference{.name = after->name, .uid = after->uid, .type = ObjectDiff::Type::changed};
  const std::vector<Edit> edits = edits_in(evidence, entries);
  const std::size_t earlier = edits_in(evidence, entries.first(known)).size();
  for (const Edit& edit : edits | std::views::drop(earlier)) {
    for (const FieldChange& change : edit.fields) {
      const auto from =
          fields.contains(change.path) ? fields[change.path].change.from : change.from;
      const Credit credit = edit.credits.contains(change.path) ? edit.credits.at(change.path)
                                                               : Credit{edit.stamp, edit.author};
      fields[change.path] = {
          {change.path, from, change.to}, credit.stamp, credit.author, edit.evidence};
    }
    difference.stamp = edit.stamp;
    difference.author = edit.author;
    difference.evidence = edit.evidence;
  }
  for (ObjectDiff::Field& field : fields | std::views::values) {
    if (field.change.from != field.change.to) difference.fields.push_back(std::move(field));
  }
  return difference.fields.empty() ? std::nullopt : std::optional(std::move(difference));
}

void compare(const ObjectArchive& evidence, const Name& name, Sequence since, Sequence until,
             std::vector<ObjectDiff>& differences) {
  const Entries earlier = evidence.observations_of(name, since);
  const Entries all = evidence.observations_of(name, until);
  const Entries between = all.subspan(earlier.size());
  if (between.empty()) return;
  const RawObject before = evidence.version(name, since);
  const RawObject after = evidence.version(name, until);
  if (before && after && before->uid == after->uid) {
    const std::size_t known = tail_of(earlier).size();
    if (auto net = net_change(evidence, all.subspan(earlier.size() - known), known, after))
      differences.push_back(std::move(*net));
    if (between.back().form == Form::missed) {
      differences.push_back(
          difference_of(after, ObjectDiff::Type::missing, evidence.open(between.back())));
    }
    return;
  }
  const auto first_that = [&](const auto& fits) {
    for (const ObjectArchive::Entry& entry : between) {
      if (RawObject seen = evidence.open(entry); fits(seen)) return seen;
    }
    return RawObject();
  };
  if (before) {
    const RawObject end = first_that([&](const RawObject& seen) {
      return seen->form == Form::removal ||
             (seen->form == Form::object && seen->uid != before->uid);
    });
    differences.push_back(difference_of(before, ObjectDiff::Type::removed, end));
    if (end->form != Form::removal) differences.back().author.clear();
  }
  if (after) {
    const RawObject start = first_that([&](const RawObject& seen) {
      return seen->form == Form::object && seen->uid == after->uid;
    });
    differences.push_back(difference_of(
        after, start->is_creation ? ObjectDiff::Type::created : ObjectDiff::Type::first_seen,
        start));
  }
}

}  // namespace

ObjectAnswer object_at(const journal::Journal& journal, const Selection& selection,
                       const Moment& moment) {
  if (!selection.has_name()) throw UsageError("name one object, as in deploy/web");
  const ObjectArchive evidence(journal, Sequence::last);
  std::vector<RawObject> found;
  std::set<std::string> spaces;
  for (const Name& name : selected(journal, evidence, selection)) {
    if (RawObject seen = evidence.version(name, moment.through)) {
      found.push_back(std::move(seen));
      spaces.insert(name.space);
    }
  }
  if (found.empty()) {
    throw UsageError(
        "the source does not show that object at that time; `recount timeline` shows when it does");
  }
  if (found.size() > 1) {
    throw UsageError(fmt::format("there is one of that name in each of {}; choose with -n",
                                 fmt::join(spaces, " and ")));
  }
  ObjectAnswer answer{.name = found.front()->name, .json = found.front()->json};
  for (const ObjectArchive::Entry& later :
       tail_of(evidence.observations_of(found.front()->name, moment.through))) {
    if (later.form == Form::missed) {
      answer.warnings.emplace_back("a later dump of its kind lacks it, so it is probably gone");
    } else if (later.form == Form::scale || later.form == Form::metadata ||
               later.form == Form::deleting || later.form == Form::unseen) {
      answer.warnings = {
          fmt::format("this is from {}; the write at {} changed it, and does not show it whole",
                      found.front()->where(), evidence.open(later)->where())};
    }
  }
  return answer;
}

std::vector<ObjectDiff> differences_between(const journal::Journal& journal,
                                            const Selection& selection, const Moment& since,
                                            const Moment& until) {
  if (since.through > until.through || since.time > until.time)
    throw UsageError("--until is before the source starts");
  const ObjectArchive evidence(journal, Sequence::last);
  std::vector<ObjectDiff> differences;
  for (const Name& name : selected(journal, evidence, selection))
    compare(evidence, name, since.through, until.through, differences);
  return differences;
}

}  // namespace recount::incident
