#include "engine/incident/timeline/timeline.hpp"

#include <algorithm>

#include "engine/core/model/annotations.hpp"
#include "engine/incident/health/health_transitions.hpp"
#include "engine/incident/query/caveats.hpp"
#include "engine/incident/timeline/provenance.hpp"
#include "engine/incident/timeline/record_fields.hpp"

namespace recount::incident {
namespace {

using core::Aspect;
using core::Record;

bool is_wanted(std::string_view field, const std::vector<std::string>& wanted) {
  return wanted.empty() || std::ranges::any_of(wanted, [&](const std::string& name) {
           return field == name || field.substr(0, field.find_last_of(".[")) == name;
         });
}

void add_changes(const core::HistoryReader& reader, std::span<const core::Transition> transitions,
                 const Selection& selection, const TimelineQuestion& question,
                 TimelineEntry& entry) {
  const core::StringPool& strings = reader.strings();
  entry.changes.reserve(transitions.size());
  for (const auto& [subject, field, from, to] : transitions) {
    const Aspect aspect = field.aspect;
    const auto resource = reader.find_including_removed(subject.resource);
    if (aspect == Aspect::condition_generation || aspect == Aspect::condition_time || !resource ||
        !selection.includes(resource->name())) {
      continue;
    }
    Change change{.stamp = subject.stamp,
                  .name = resource->name(),
                  .uid = resource->uid(),
                  .view = subject.view,
                  .aspect = aspect,
                  .field = core::field_name(field, strings),
                  .from = core::display_value(field, from, strings),
                  .to = core::display_value(field, to, strings),
                  .cause_name = entry.event};
    if (subject.view == core::View::reported && aspect == Aspect::generation) {
      change.field = "observedGeneration";
    }
    if (!is_wanted(change.field, question.fields)) continue;
    if (subject.cause.timer != core::StringId::empty) {
      change.cause = Change::Cause::timer;
      change.cause_name = strings[subject.cause.timer];
    } else if (const auto child = reader.find_including_removed(subject.cause.child)) {
      change.cause = Change::Cause::child;
      change.cause_name = child->name().kind + '/' + child->name().name;
    } else if (subject.cause.child != Incarnation::none) {
      change.cause_name = "a forgotten child";
    }
    entry.changes.push_back(std::move(change));
  }
}

TimelineEntry entry_for(const Record& record, const core::HistoryReader& reader) {
  TimelineEntry entry{.sequence = record.sequence,
                      .stamp = record.stamp,
                      .type = record.type,
                      .event = record_title(record, reader)};
  if (const auto resource = reader.find_including_removed(record.target())) {
    entry.name = resource->name();
    entry.uid = resource->uid();
  }
  const core::Attribution by = core::Annotations::decode(record.annotations).by;
  entry.actor = by.actor;
  entry.trace = by.trace;
  return entry;
}

}  // namespace

std::vector<std::string> walk_timeline(core::HistoryReader& reader, const Selection& selection,
                                       const TimelineQuestion& question,
                                       const std::function<void(const TimelineEntry&)>& visit) {
  const journal::Journal& journal = reader.journal();
  Provenance provenance(journal);
  reader.seek_or_start(
      std::min(last_record_before(journal, question.since), question.until.through));
  CaptureGaps gaps(reader);
  HealthTransitions health(reader, selection.kinds(), [&](const core::ResourceState& resource) {
    return selection.includes(resource.name());
  });
  reader.read_until(question.until.through, [&](const core::Record& record) {
    if (record.type == RecordType::coverage) gaps.update(reader);
    TimelineEntry entry = entry_for(record, reader);
    add_changes(reader, health.after(record), selection, question, entry);
    const bool addressed = entry.name ? selection.includes(*entry.name) : selection.is_everything();
    if (entry.changes.empty() && !(question.include_all_records && addressed)) return;
    if (question.include_all_records) {
      entry.fields = record_fields(record, reader);
      if (const auto* location = provenance.locate(entry.sequence);
          location != nullptr && location->first == entry.sequence) {
        entry.file = location->file;
        entry.line = location->line;
        entry.user = location->user;
      }
    }
    visit(entry);
  });
  gaps.finish(journal, question.until);
  if (question.until.is_record || !question.until.time) return gaps.warnings();

  // Timers can be due between the last record and the end of the range. No record shows those.
  reader.fire_timers(*question.until.time);
  TimelineEntry entry{
      .sequence = question.until.through, .type = RecordType::tick, .event = "tick"};
  add_changes(reader, reader.transitions(), selection, question, entry);
  std::erase_if(entry.changes, [&](const Change& change) {
    return question.since && change.stamp.time < question.since->time;
  });
  if (!entry.changes.empty()) {
    entry.stamp = entry.changes.front().stamp;
    visit(entry);
  }
  return gaps.warnings();
}

}  // namespace recount::incident
