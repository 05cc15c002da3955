#include "engine/incident/report/resource_history.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "engine/incident/timeline/provenance.hpp"
#include "engine/incident/timeline/record_fields.hpp"

namespace recount::incident {
namespace {

using core::Aspect;
using core::Record;
using core::Transition;

class Chronicler {
 public:
  Chronicler(const core::HistoryReader& reader, const std::set<Incarnation>& wanted,
             std::size_t most_changes)
      : reader_(&reader),
        wanted_(&wanted),
        most_changes_(most_changes),
        provenance_(reader.journal()) {}

  void note(const Record* record, std::span<const Transition> transitions) {
    for (const Transition& transition : transitions) {
      const auto resource = reader_->find_including_removed(transition.subject.resource);
      if (resource && wanted_->contains(resource->incarnation()))
        add(*resource, record, transition);
    }
    if (record == nullptr || record->type != RecordType::remove) return;
    if (const auto draft = drafts_.find(record->resource); draft != drafts_.end()) {
      draft->second.history.removed = record->stamp;
      draft->second.last = record->sequence;
    }
  }

  std::map<Incarnation, ResourceHistory> finish(Sequence through) && {
    const ObjectArchive evidence(reader_->journal(), through);
    std::map<Incarnation, ResourceHistory> chronicles;
    for (auto& [incarnation, draft] : drafts_) {
      ResourceHistory& history = chronicles[incarnation] = std::move(draft.history);
      auto entries = evidence.observations_of(draft.name, draft.last);
      entries = {
          std::ranges::lower_bound(entries, incarnation, {}, &ObjectArchive::Entry::sequence),
          entries.end()};
      std::ranges::copy_if(edits_in(evidence, entries), std::back_inserter(history.edits),
                           changes_spec);
      std::erase_if(history.edits, [&](const Edit& edit) {
        return edit.stamp.time < history.steps.front().stamp.time;
      });
    }
    return chronicles;
  }

 private:
  struct Draft {
    ResourceHistory history;
    Name name;
    Sequence last = Sequence::last;
    std::size_t changes = 0;  // after the first step
  };

  void add(const core::ResourceState& resource, const Record* record,
           const Transition& transition) {
    const auto& [subject, field, from, to] = transition;
    const core::StringPool& strings = reader_->strings();
    const auto [entry, is_new] = drafts_.try_emplace(resource.incarnation());
    Draft& draft = entry->second;
    if (is_new) {
      draft = {{.machine = resource.machine_name(), .origin = resource.origin()}, resource.name()};
    }
    ResourceHistory::Step& step = step_for(draft, record, subject);
    step.values[{subject.view, field.aspect, field.region, std::string(strings[field.name])}] =
        core::display_value(field, to, strings);
    // A host's journal has no objects to compare.
    if (resource.origin() == Origin::driven && field.aspect == Aspect::generation &&
        subject.view == core::View::derived && from != core::absent && to != core::absent) {
      draft.history.edits.push_back(
          {.name = resource.name(),
           .stamp = subject.stamp,
           .summary = fmt::format("{} gave it generation {}", step.cause, to)});
    }
  }

  ResourceHistory::Step& step_for(Draft& draft, const Record* record,
                                  const core::Subject& subject) {
    auto& steps = draft.history.steps;
    const Sequence sequence = reader_->position();
    std::string cause = cause_of(record, subject.cause);
    if (!steps.empty() && steps.back().sequence == sequence &&
        steps.back().stamp == subject.stamp && steps.back().cause == cause) {
      return steps.back();
    }
    if (steps.size() > 1) draft.changes += steps.back().values.size();
    for (; draft.changes > most_changes_; steps.pop_front()) {
      draft.changes -= steps[1].values.size();
      steps[1].values.merge(steps[0].values);
      draft.history.is_truncated = true;
    }
    ResourceHistory::Step& step =
        steps.emplace_back(ResourceHistory::Step{subject.stamp, sequence, std::move(cause)});
    if (record == nullptr || record->type == RecordType::tick ||
        subject.cause.timer != core::StringId::empty) {
      return step;
    }
    if (const Provenance::Place* place = provenance_.of(sequence))
      step.evidence = {place->file, place->line, place->user};
    return step;
  }

  [[nodiscard]] std::string cause_of(const Record* record, const core::Cause& cause) const {
    if (cause.timer != core::StringId::empty)
      return "timer " + std::string(reader_->strings()[cause.timer]);
    if (const auto child = reader_->find_including_removed(cause.child))
      return child->name().kind + '/' + child->name().name;
    return record != nullptr ? title_of(*record, *reader_) : "";
  }

  const core::HistoryReader* reader_;
  const std::set<Incarnation>* wanted_;
  std::size_t most_changes_;
  Provenance provenance_;
  std::map<Incarnation, Draft> drafts_;
};

}  // namespace

std::map<Incarnation, ResourceHistory> chronicles_of(const journal::Journal& journal,
                                                     const Rules& rules,
                                                     const std::set<Incarnation>& resources,
                                                     const TimeRange& range,
                                                     std::size_t most_changes) {
  core::HistoryReader reader(journal, rules);
  Chronicler chronicler(reader, resources, most_changes);
  walk_stretch(reader, range, [&](const Record* record, std::span<const Transition> transitions) {
    chronicler.note(record, transitions);
  });
  return std::move(chronicler).finish(range.until.through);
}

}  // namespace recount::incident
