#include "engine/incident/report/outline.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "engine/core/storage/index.hpp"

namespace recount::incident {
namespace {

using core::Resource;
using core::Transition;

bool is_unwell(Health health) { return health != Health::current && health != Health::unknown; }

class Outliner {
 public:
  explicit Outliner(const core::Replay& replay) : replay_(&replay) {}

  void note(const core::Record* record, std::span<const Transition> transitions) {
    if (record == nullptr || record->type == RecordType::coverage)
      outline_.gaps.note(replay_->state_store());
    if (record != nullptr && !outline_.start) outline_.start = record->stamp.known();
    for (const Transition& transition : transitions) {
      if (!outline_.start) outline_.start = transition.subject.stamp.known();
      if (Outline::Life* life = life_of(transition.subject.resource)) note(*life, transition);
    }
    if (record != nullptr && record->type == RecordType::remove)
      end_spell(record->resource, record->stamp.time);
    const Resource* resource =
        record != nullptr ? replay_->state_store().find(record->target()) : nullptr;
    if (resource == nullptr) return;
    life_of(resource->incarnation);
    if (record->type != RecordType::create) return;
    for (const Incarnation child : resource->children() | std::views::keys) life_of(child);
  }

  Outline finish(const Selection& selection) && {
    auto& lives = outline_.lives;
    std::set<Incarnation> unwanted;
    for (auto& [incarnation, life] : lives) {
      const std::vector<Incarnation> line = ancestry_of(incarnation);
      const auto top = std::ranges::find_if(line | std::views::reverse, [&](Incarnation one) {
        return selection.includes(lives.at(one).name);
      });
      if (top == line.rend()) unwanted.insert(incarnation);
      life.depth = static_cast<std::size_t>(std::max<std::ptrdiff_t>(line.rend() - top - 1, 0));
    }
    std::erase_if(lives, [&](const auto& entry) { return unwanted.contains(entry.first); });
    std::erase_if(outline_.spells,
                  [&](const Outline::Spell& spell) { return unwanted.contains(spell.resource); });
    for (Outline::Life& life : lives | std::views::values) {
      if (!lives.contains(life.parent)) life.parent = {};
    }
    return std::move(outline_);
  }

 private:
  Outline::Life* life_of(Incarnation incarnation) {
    const Resource* resource = replay_->fold().find(incarnation);
    if (resource == nullptr) return nullptr;
    const auto [entry, is_new] = outline_.lives.try_emplace(incarnation);
    if (is_new) entry->second = {.name = resource->name, .uid = resource->uid()};
    if (!resource->parents().empty())
      entry->second.parent = resource->parents().front()->incarnation;
    return &entry->second;
  }

  void note(Outline::Life& life, const Transition& transition) {
    ++life.changes;
    if (transition.field.aspect != core::Aspect::health) return;
    const auto& [resource, cause, stamp, view] = transition.subject;
    end_spell(resource, stamp.time);
    life.health =
        transition.to == core::absent ? Health::unknown : static_cast<Health>(transition.to);
    life.has_failed |= life.health == Health::failed;
    if (is_unwell(life.health) && stamp.known()) unwell_since_[resource] = stamp.time;
  }

  void end_spell(Incarnation resource, Time time) {
    const auto began = unwell_since_.extract(resource);
    if (!began || time <= began.mapped()) return;
    outline_.spells.push_back(
        {resource, began.mapped(), time, outline_.lives.at(resource).health == Health::failed});
  }

  // From itself upwards. Owners that have changed places over time are cut loose.
  std::vector<Incarnation> ancestry_of(Incarnation incarnation) {
    constexpr std::size_t deepest = 32;
    std::vector<Incarnation> line{incarnation};
    for (;;) {
      Incarnation& parent = outline_.lives.at(line.back()).parent;
      if (line.size() == deepest || std::ranges::count(line, parent) > 0) parent = {};
      if (!outline_.lives.contains(parent)) return line;
      line.push_back(parent);
    }
  }

  const core::Replay* replay_;
  Outline outline_;
  std::map<Incarnation, Time> unwell_since_;
};

std::vector<Transition> from_nothing(core::StateStore& state_store, Stamp stamp) {
  std::vector<Transition> transitions;
  for (const Resource* resource : state_store.sorted_by_incarnation()) {
    core::Subject subject{.resource = resource->incarnation, .stamp = stamp};
    core::diff({}, state_store.packed_status_of(*resource), subject, transitions);
    if (resource->reported() == nullptr) continue;
    subject.view = core::View::reported;
    core::diff({}, core::PackedStatus::from_reported(*resource->reported(), state_store.strings),
               subject, transitions);
  }
  return transitions;
}

}  // namespace

void walk_stretch(
    core::Replay& replay, const TimeRange& range,
    const std::function<void(const core::Record*, std::span<const Transition>)>& visit) {
  const journal::Journal& journal = replay.journal();
  const Sequence start = std::min(last_record_before(journal, range.since), range.until.through);
  replay.seek(start > journal.base() ? start : Sequence::none);
  Stamp stamp;
  if (replay.state_store().head != Sequence::none)
    stamp = core::stamp_of(journal, replay.state_store().head);
  if (stamp.known() && range.since && range.since->time > stamp.time) {
    stamp.time = range.since->time.value_or(stamp.time);
    replay.fold().advance(stamp.time - Duration(1));
  }
  visit(nullptr, from_nothing(replay.fold().state_store(), stamp));
  replay.walk(range.until.through, [&](const core::Replay::Step& step) {
    visit(&step.record, replay.fold().transitions());
  });
  if (range.until.is_record || !range.until.time) return;
  replay.fold().advance(*range.until.time);
  visit(nullptr, replay.fold().transitions());
}

Outline outline_of(const journal::Journal& journal, const Rules& rules, const Selection& selection,
                   const TimeRange& range) {
  core::Replay replay(journal, rules);
  Outliner outliner(replay);
  walk_stretch(replay, range,
               [&](const core::Record* record, std::span<const Transition> transitions) {
                 outliner.note(record, transitions);
               });
  return std::move(outliner).finish(selection);
}

}  // namespace recount::incident
