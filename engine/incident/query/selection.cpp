#include "engine/incident/query/selection.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include <recount/detail/codec.hpp>
#include <recount/error.hpp>

#include "engine/capture/kube/object.hpp"
#include "engine/capture/kube/observation.hpp"
#include "engine/core/replay/history_reader.hpp"
#include "engine/incident/query/caveats.hpp"
#include "engine/incident/specs/kind_spec.hpp"
#include "engine/incident/text/nearest_match.hpp"

namespace recount::incident {
namespace {

using capture::lower_case;

std::string qualified_kind(const Name& name) {
  return lower_case(name.kind) + '.' + (name.group.empty() ? "core" : name.group);
}

// What the recorders that wrote a journal were asked to read.
struct RecordedScope {
  std::set<std::string> spaces;  // an empty name stands for all namespaces
  std::set<Name> kinds;
  bool is_watched = false;
};

// The scope is empty if the journal has no recording, or also has a log, which may show anything.
RecordedScope recorded_scope(const journal::Journal& journal) {
  using capture::CaptureType;
  using capture::Form;
  RecordedScope scope;
  capture::JsonParser parser;
  journal.read_attachments(Sequence::none, [&](Sequence /*unused*/, std::string_view bytes) {
    const auto observation = decode<capture::Observation>(bytes);
    if (observation.source == CaptureType::audit || observation.source == CaptureType::log) {
      scope = {};
      return false;
    }
    if (observation.form != Form::listed && observation.form != Form::gap) return true;
    const capture::Json notes = parser.parse(observation.json);
    if (!notes["server"]) return true;
    scope.spaces.insert(notes["namespace"].scalar());
    scope.kinds.insert(observation.name);
    scope.is_watched |= observation.source == CaptureType::watch;
    return true;
  });
  return scope;
}

}  // namespace

Selection::Selection(std::string_view target, std::optional<std::string> space, KindCatalog kinds)
    : space_(std::move(space)), kinds_(std::move(kinds)) {
  if (target == "all") return;
  const std::size_t slash = target.find('/');
  const std::string type = lower_case(target.substr(0, slash));
  const std::size_t dot = type.find('.');
  kind_ = type.substr(0, dot);
  if (dot != std::string::npos) group_ = type.substr(dot + 1);
  // kubectl also accepts an API version before the group. Names have no version, so drop it.
  if (group_ && group_->starts_with('v') && group_->find_first_of("123456789") == 1) {
    group_->erase(0, std::min(group_->find('.'), group_->size() - 1) + 1);
  }
  if (group_ == "core") group_ = "";
  if (slash != std::string_view::npos) name_ = target.substr(slash + 1);
  if (kind_.empty() != target.empty() || (slash != std::string_view::npos && name_.empty())) {
    throw UsageError(fmt::format("\"{}\" is neither KIND nor KIND/NAME", target));
  }
}

bool Selection::includes(const Name& name) const {
  return (name_.empty() || name.name == name_) && includes_scope(name);
}

bool Selection::includes_scope(const Name& name) const {
  return (!space_ || name.space == space_) && includes_kind(name.group, name.kind);
}

bool Selection::includes_kind(std::string_view group, std::string_view kind) const {
  if (kind_.empty()) return true;
  if (group_ && lower_case(group) != group_) return false;
  // The plural stands for a kind that an audit log names only by its resource.
  if (kind_ == lower_case(kind) || kind_ == capture::plural_of(kind) ||
      capture::plural_of(kind_) == kind)
    return true;
  const KindSpec* spec = kinds_.find(group, kind);
  return spec != nullptr &&
         (spec->plural == kind_ || std::ranges::count(spec->short_names, kind_) > 0);
}

void Selection::check_unambiguous(const std::set<Name>& names) const {
  if (kind_.empty()) return;
  std::set<std::string> kinds;
  std::set<std::string> plurals;
  for (const Name& name : names) {
    if (!includes(name) || !kinds.insert(qualified_kind(name)).second) continue;
    // An earlier import may have known the kind only by its plural.
    const std::string plural = capture::plural_of(name.kind);
    if (plural != lower_case(name.kind)) plurals.insert(qualified_kind({name.group, plural}));
  }
  std::erase_if(kinds, [&](const std::string& kind) { return plurals.contains(kind); });
  if (kinds.size() > 1) {
    throw UsageError(fmt::format("\"{}\" is ambiguous; write {}", kind_, fmt::join(kinds, " or ")));
  }
}

std::optional<std::string> Selection::why_unlisted(const journal::Journal& journal) const {
  core::HistoryReader reader(journal, Rules());
  reader.seek(journal.head());
  const CaptureGaps gaps(reader, end_of_journal(journal));
  for (const auto& [kind, gap, label, cause, is_unlisted] : gaps.all()) {
    const bool is_selected =
        kind.kind.empty() ? group_ == kind.group : includes_kind(kind.group, kind.kind);
    if (is_selected && !cause.empty() && !gap.until)
      return fmt::format("{} could not be listed: {}", label, cause);
  }
  return std::nullopt;
}

void Selection::check_recorded(const std::set<Name>& names, const journal::Journal& journal,
                               bool is_described) const {
  if (is_everything()) return;
  const RecordedScope scope = recorded_scope(journal);
  if (scope.spaces.empty()) return;
  if (space_ && !scope.spaces.contains("") && !scope.spaces.contains(*space_) &&
      std::ranges::find(names, *space_, &Name::space) == names.end()) {
    throw UsageError(fmt::format("the namespace \"{}\" was not recorded; the recording has only {}",
                                 *space_, fmt::join(scope.spaces, ", ")));
  }
  const auto is_of_kind = [this](const Name& name) { return includes_kind(name.group, name.kind); };
  // A question to a live cluster reads the kind that it names, so there an unknown word is a typo.
  if ((!is_described && !scope.is_watched) || std::ranges::any_of(scope.kinds, is_of_kind) ||
      std::ranges::any_of(names, is_of_kind))
    return;
  std::set<std::string> plurals;
  for (const Name& kind : scope.kinds) {
    if (!kind.kind.empty()) plurals.insert(capture::plural_of(kind.kind));
  }
  throw UsageError(fmt::format("the kind \"{}\" was not recorded; the recording has only {}",
                               group_ ? kind_ + '.' + *group_ : kind_, fmt::join(plurals, ", ")));
}

void Selection::check_known(const std::set<Name>& names, const journal::Journal& journal) const {
  const Sequence base = journal.base();
  const std::string pruned =
      base == Sequence::none
          ? ""
          : fmt::format(" since @{}, up to which it has been pruned", number(base));
  std::set<std::string> kinds;
  std::set<std::string> names_of_kind;
  std::set<std::string> spaces;
  for (const Name& name : names) {
    if (includes(name)) return;
    kinds.insert(group_ ? qualified_kind(name) : lower_case(name.kind));
    if (!includes_kind(name.group, name.kind)) continue;
    names_of_kind.insert(name.name);
    if (name.name == name_) spaces.insert('"' + name.space + '"');
  }
  if (const auto unlisted = kind_.empty() ? std::nullopt : why_unlisted(journal)) {
    if (!has_name()) return;
    throw UsageError(
        fmt::format("nothing is known about {}/{}, because {}", kind_, name_, *unlisted));
  }
  const bool is_described = std::ranges::any_of(
      kinds_.all(), [&](const KindSpec* spec) { return includes_kind(spec->group, spec->kind); });
  check_recorded(names, journal, is_described);
  if (names_of_kind.empty() && !is_described && !kind_.empty()) {
    const std::string type = group_ ? kind_ + '.' + *group_ : kind_;
    throw UsageError(fmt::format("the source has no kind \"{}\"{}{}", type, pruned,
                                 nearest_match_hint(type, kinds)));
  }
  if (!spaces.empty()) {
    throw UsageError(fmt::format("{}/{} is not in the namespace \"{}\", but in {}", kind_, name_,
                                 space_.value_or(""), fmt::join(spaces, " and ")));
  }
  if (has_name()) {
    throw UsageError(fmt::format("the source has no {} named \"{}\"{}{}", kind_, name_, pruned,
                                 nearest_match_hint(name_, names_of_kind)));
  }
}

std::optional<std::string> Selection::empty_result_hint(const std::set<Name>& names) const {
  std::set<std::string> spaces;
  for (const Name& name : names) {
    if (includes(name)) return "it exists only at other times; `recount timeline` shows when";
    if (!name.space.empty()) spaces.insert(name.space);
  }
  if (!space_ || spaces.contains(*space_)) return std::nullopt;
  return fmt::format("the source has no namespace \"{}\"{}", *space_,
                     nearest_match_hint(*space_, spaces));
}

std::set<Name> all_resource_names(const journal::Journal& journal) {
  return resource_names(journal, Selection("", std::nullopt, {}));
}

std::set<Name> resource_names(const journal::Journal& journal, const Selection& selection) {
  std::set<Name> names = core::HistoryReader::names_at_base(journal);
  std::erase_if(names, [&](const Name& name) { return !selection.includes(name); });
  core::HistoryReader::for_each_record(journal, [&](const core::Record& record) {
    if (record.type != RecordType::create) return;
    // A Creation starts with the name.
    Name name;
    Decoder decoder(record.payload);
    decoder(name);
    if (selection.includes(name)) names.insert(std::move(name));
  });
  return names;
}

void add_sample(std::set<Name>& samples, const Name& name) {
  const Name* last = samples.empty() ? nullptr : &*samples.rbegin();
  if (last == nullptr || last->space != name.space || last->kind != name.kind ||
      last->group != name.group)
    samples.insert(name);
}

}  // namespace recount::incident
