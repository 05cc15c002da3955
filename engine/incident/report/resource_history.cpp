#include "engine/incident/report/resource_history.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "engine/core/model/annotations.hpp"
#include "engine/incident/timeline/attribution_text.hpp"
#include "engine/incident/timeline/provenance.hpp"
#include "engine/incident/timeline/record_fields.hpp"

namespace recount::incident {
namespace {

using core::Aspect;
using core::Record;
using core::Transition;

// Builds the histories of the wanted resources from the calls that `walk_range` makes.
class HistoryBuilder {
 public:
  HistoryBuilder(const core::HistoryReader& reader, const std::set<Incarnation>& wanted,
                 std::size_t max_changes)
      : reader_(&reader),
        wanted_(&wanted),
        max_changes_(max_changes),
        provenance_(reader.journal()) {}

  void on_step(const Record* record, std::span<const Transition> transitions) {
    for (const Transition& transition : transitions) {
      const auto resource = reader_->find_including_removed(transition.subject.resource);
      if (resource && wanted_->contains(resource->incarnation()))
        add_transition(*resource, record, transition);
    }
    if (record == nullptr || record->type != RecordType::remove) return;
    if (const auto partial = partials_.find(record->resource); partial != partials_.end()) {
      partial->second.history.removed = record->stamp;
      partial->second.last = record->sequence;
    }
  }

  std::map<Incarnation, ResourceHistory> finish(Sequence through) && {
    const ObjectArchive archive(reader_->journal(), through);
    std::map<Incarnation, ResourceHistory> histories;
    for (auto& [incarnation, partial] : partials_) {
      ResourceHistory& history = histories[incarnation] = std::move(partial.history);
      auto entries = archive.observations_of(partial.name, partial.last);
      entries = {
          std::ranges::lower_bound(entries, incarnation, {}, &ObjectArchive::Entry::sequence),
          entries.end()};
      std::ranges::copy_if(edits_in(archive, entries), std::back_inserter(history.edits),
                           changes_spec);
      std::erase_if(history.edits, [&](const Edit& edit) {
        return edit.stamp.time < history.steps.front().stamp.time;
      });
    }
    return histories;
  }

 private:
  struct PartialHistory {
    ResourceHistory history;
    Name name;
    Sequence last = Sequence::last;
    std::size_t changes = 0;  // not counting those in the first step
  };

  void add_transition(const core::ResourceState& resource, const Record* record,
                      const Transition& transition) {
    const auto& [subject, field, from, to] = transition;
    const core::StringPool& strings = reader_->strings();
    const auto [entry, is_new] = partials_.try_emplace(resource.incarnation());
    PartialHistory& partial = entry->second;
    if (is_new) {
      partial = {{.machine = resource.machine_name(), .origin = resource.origin()},
                 resource.name()};
    }
    ResourceHistory::Step& step = step_for(partial, record, subject);
    step.values[{subject.view, field.aspect, field.region, std::string(strings[field.name])}] =
        core::display_value(field, to, strings);
    // A host's journal has no objects to compare, so a new generation is the only sign of an edit.
    if (resource.origin() == Origin::driven && field.aspect == Aspect::generation &&
        subject.view == core::View::derived && from != core::absent && to != core::absent) {
      partial.history.edits.push_back(
          {.name = resource.name(),
           .stamp = subject.stamp,
           .author = std::string(
               record != nullptr ? core::Annotations::decode(record->annotations).by.actor : ""),
           .summary = fmt::format("{} gave it generation {}", step.cause, to)});
    }
  }

  ResourceHistory::Step& step_for(PartialHistory& partial, const Record* record,
                                  const core::Subject& subject) {
    auto& steps = partial.history.steps;
    const Sequence sequence = reader_->position();
    std::string cause = cause_of(record, subject.cause);
    if (!steps.empty() && steps.back().sequence == sequence &&
        steps.back().stamp == subject.stamp && steps.back().cause == cause) {
      return steps.back();
    }
    if (steps.size() > 1) partial.changes += steps.back().values.size();
    for (; partial.changes > max_changes_; steps.pop_front()) {
      partial.changes -= steps[1].values.size();
      steps[1].values.merge(steps[0].values);
      partial.history.is_truncated = true;
    }
    ResourceHistory::Step& step =
        steps.emplace_back(ResourceHistory::Step{subject.stamp, sequence, std::move(cause)});
    if (record == nullptr || record->type == RecordType::tick ||
        subject.cause.timer != core::StringId::empty) {
      return step;
    }
    if (const Provenance::Location* location = provenance_.locate(sequence))
      step.evidence = {location->file, location->line, location->user};
    if (const auto [actor, trace] = core::Annotations::decode(record->annotations).by;
        !actor.empty() || !trace.empty())
      step.evidence = {.about = attribution_text(actor, trace)};
    return step;
  }

  [[nodiscard]] std::string cause_of(const Record* record, const core::Cause& cause) const {
    if (cause.timer != core::StringId::empty)
      return "timer " + std::string(reader_->strings()[cause.timer]);
    if (const auto child = reader_->find_including_removed(cause.child))
      return child->name().kind + '/' + child->name().name;
    return record != nullptr ? record_title(*record, *reader_) : "";
  }

  const core::HistoryReader* reader_;
  const std::set<Incarnation>* wanted_;
  std::size_t max_changes_;
  Provenance provenance_;
  std::map<Incarnation, PartialHistory> partials_;
};

}  // namespace

std::map<Incarnation, ResourceHistory> histories_of(const journal::Journal& journal,
                                                    const Rules& rules, const KindCatalog& kinds,
                                                    const std::set<Incarnation>& resources,
                                                    const TimeRange& range,
                                                    std::size_t max_changes) {
  core::HistoryReader reader(journal, rules);
  HistoryBuilder builder(reader, resources, max_changes);
  walk_range(reader, range, kinds,
             [&](const Record* record, std::span<const Transition> transitions) {
               builder.on_step(record, transitions);
             });
  return std::move(builder).finish(range.until.through);
}

}  // namespace recount::incident
