#include "engine/incident/timeline.hpp"

#include <algorithm>
#include <deque>

#include "engine/capture/observation.hpp"
#include "engine/core/index.hpp"
#include "engine/incident/caveats.hpp"
#include "engine/incident/record_fields.hpp"

namespace recount::incident {
namespace {

using core::Aspect;
using core::Record;
using core::Resource;

// Finds where in a capture each record came from. It must be asked in order of sequence.
class Provenance {
 public:
  explicit Provenance(const journal::Journal& journal) : journal_(&journal) {}

  void fill(TimelineEntry& entry) {
    while (!ahead_.empty() && ahead_.front().sequence < entry.sequence) ahead_.pop_front();
    if (ahead_.empty() && !exhausted_) read_ahead(entry.sequence);
    if (ahead_.empty() || ahead_.front().sequence != entry.sequence) return;
    auto observation = decode<capture::Observation>(ahead_.front().bytes);
    entry.file = std::move(observation.file);
    entry.line = observation.line;
    entry.user = std::move(observation.user);
  }

 private:
  void read_ahead(Sequence from) {
    constexpr std::size_t at_once = 2000;
    journal_->read_attachments(from, [this](Sequence sequence, std::string_view bytes) {
      ahead_.push_back({sequence, std::string(bytes)});
      return ahead_.size() < at_once;
    });
    exhausted_ = ahead_.size() < at_once;
  }

  const journal::Journal* journal_;
  std::deque<journal::Attachment> ahead_;
  bool exhausted_ = false;
};

Sequence last_before(const journal::Journal& journal, const std::optional<Moment>& since) {
  if (!since) return Sequence::none;
  if (!since->is_record && since->time)
    return core::last_record_by(journal, *since->time - Duration(1));
  return since->through == Sequence::none ? Sequence::none : since->through - 1;
}

bool is_wanted(std::string_view field, const std::vector<std::string>& wanted) {
  return wanted.empty() || std::ranges::any_of(wanted, [&](const std::string& name) {
           return field == name || field.substr(0, field.find_last_of(".[")) == name;
         });
}

void add_changes(const core::Fold& fold, const Selection& selection,
                 const TimelineQuestion& question, TimelineEntry& entry) {
  const core::Texts& texts = fold.world().texts;
  for (const auto& [subject, field, from, to] : fold.transitions()) {
    const Aspect aspect = field.aspect;
    const Resource* resource = fold.find(subject.resource);
    if (aspect == Aspect::condition_generation || aspect == Aspect::condition_time ||
        resource == nullptr || !selection.includes(resource->name)) {
      continue;
    }
    Change change{.stamp = subject.stamp,
                  .name = resource->name,
                  .uid = resource->uid(),
                  .view = subject.view,
                  .aspect = aspect,
                  .field = core::field_name(field, texts),
                  .from = core::readable(field, from, texts),
                  .to = core::readable(field, to, texts),
                  .cause_name = entry.event};
    if (subject.view == core::View::reported && aspect == Aspect::generation) {
      change.field = "observedGeneration";
    }
    if (!is_wanted(change.field, question.fields)) continue;
    if (subject.cause.timer != core::TextId::empty) {
      change.cause = Change::Cause::timer;
      change.cause_name = texts[subject.cause.timer];
    } else if (const Resource* child = fold.find(subject.cause.child)) {
      change.cause = Change::Cause::child;
      change.cause_name = child->name.kind + '/' + child->name.name;
    }
    entry.changes.push_back(std::move(change));
  }
}

TimelineEntry entry_for(const Record& record, const core::Replay& replay) {
  TimelineEntry entry{
      .sequence = record.sequence,
      .stamp = record.stamp,
      .type = record.type,
      .event = record.type == RecordType::event
                   ? replay.catalog().at(record.declared, core::Catalog::Sort::event).name
                   : std::string(name_of(record.type))};
  if (const Resource* resource = replay.fold().find(record.addressee())) {
    entry.name = resource->name;
    entry.uid = resource->uid();
    if (record.type == RecordType::create && resource->origin == Origin::found)
      entry.event = "first seen";
  }
  return entry;
}

}  // namespace

std::vector<std::string> walk_timeline(core::Replay& replay, const Selection& selection,
                                       const TimelineQuestion& question,
                                       const std::function<void(const TimelineEntry&)>& visit) {
  const journal::Journal& journal = replay.journal();
  Provenance provenance(journal);
  const Sequence start = std::min(last_before(journal, question.since), question.until.through);
  replay.seek(start > journal.base() ? start : Sequence::none);
  replay.walk(question.until.through, [&](const core::Replay::Step& step) {
    TimelineEntry entry = entry_for(step.record, replay);
    add_changes(replay.fold(), selection, question, entry);
    const bool addressed = entry.name ? selection.includes(*entry.name) : selection.is_everything();
    if (entry.changes.empty() && !(question.every_record && addressed)) return;
    if (question.every_record) {
      entry.fields = fields_of(step.record, replay);
      provenance.fill(entry);
    }
    visit(entry);
  });
  if (question.until.is_record || !question.until.time) return gap_warnings(replay.world());

  // The timers that no record shows.
  replay.fold().advance(*question.until.time);
  TimelineEntry entry{
      .sequence = question.until.through, .type = RecordType::tick, .event = "tick"};
  add_changes(replay.fold(), selection, question, entry);
  std::erase_if(entry.changes, [&](const Change& change) {
    return question.since && change.stamp.time < question.since->time;
  });
  if (!entry.changes.empty()) {
    entry.stamp = entry.changes.front().stamp;
    visit(entry);
  }
  return gap_warnings(replay.world());
}

}  // namespace recount::incident
