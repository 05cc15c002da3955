#include "engine/incident/report/outline.hpp"

#include <algorithm>
#include <ranges>
#include <set>

namespace recount::incident {
namespace {

using core::Transition;

bool is_unwell(Health health) { return health != Health::current && health != Health::unknown; }

class Outliner {
 public:
  explicit Outliner(const core::HistoryReader& reader) : reader_(&reader) {}

  void note(const core::Record* record, std::span<const Transition> transitions) {
    if (record == nullptr || record->type == RecordType::coverage) outline_.gaps.note(*reader_);
    if (record != nullptr && !outline_.start) outline_.start = record->stamp.known();
    for (const Transition& transition : transitions) {
      if (!outline_.start) outline_.start = transition.subject.stamp.known();
      if (Outline::Life* life = life_of(transition.subject.resource)) note(*life, transition);
    }
    if (record != nullptr && record->type == RecordType::remove)
      end_spell(record->resource, record->stamp.time);
    const auto resource = record != nullptr ? reader_->find(record->target()) : std::nullopt;
    if (!resource) return;
    life_of(resource->incarnation());
    if (record->type != RecordType::create) return;
    for (const core::ResourceState& child : resource->children()) life_of(child.incarnation());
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
    const auto resource = reader_->find_including_removed(incarnation);
    if (!resource) return nullptr;
    const auto [entry, is_new] = outline_.lives.try_emplace(incarnation);
    if (is_new) entry->second = {.name = resource->name(), .uid = resource->uid()};
    if (const auto parent = resource->first_parent()) entry->second.parent = parent->incarnation();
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

  const core::HistoryReader* reader_;
  Outline outline_;
  std::map<Incarnation, Time> unwell_since_;
};

}  // namespace

void walk_stretch(
    core::HistoryReader& reader, const TimeRange& range,
    const std::function<void(const core::Record*, std::span<const Transition>)>& visit) {
  const journal::Journal& journal = reader.journal();
  reader.seek_or_start(std::min(last_record_before(journal, range.since), range.until.through));
  Stamp stamp;
  if (reader.position() != Sequence::none)
    stamp = core::HistoryReader::stamp_of(journal, reader.position());
  if (stamp.known() && range.since && range.since->time > stamp.time) {
    stamp.time = range.since->time.value_or(stamp.time);
    reader.fire_timers(stamp.time - Duration(1));
  }
  visit(nullptr, reader.state_as_transitions(stamp));
  reader.read_until(range.until.through,
                    [&](const core::Record& record) { visit(&record, reader.transitions()); });
  if (range.until.is_record || !range.until.time) return;
  reader.fire_timers(*range.until.time);
  visit(nullptr, reader.transitions());
}

Outline outline_of(const journal::Journal& journal, const Rules& rules, const Selection& selection,
                   const TimeRange& range) {
  core::HistoryReader reader(journal, rules);
  Outliner outliner(reader);
  walk_stretch(reader, range,
               [&](const core::Record* record, std::span<const Transition> transitions) {
                 outliner.note(record, transitions);
               });
  return std::move(outliner).finish(selection);
}

}  // namespace recount::incident
