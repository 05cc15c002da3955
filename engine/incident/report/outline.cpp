#include "engine/incident/report/outline.hpp"

#include <algorithm>
#include <ranges>
#include <set>

namespace recount::incident {
namespace {

using core::Transition;

bool is_unhealthy(Health health) { return health != Health::current && health != Health::unknown; }

class OutlineBuilder {
 public:
  explicit OutlineBuilder(const core::HistoryReader& reader) : reader_(&reader) {}

  void on_step(const core::Record* record, std::span<const Transition> transitions) {
    if (record == nullptr || record->type == RecordType::coverage) outline_.gaps.update(*reader_);
    if (record != nullptr && !outline_.start) outline_.start = record->stamp.known();
    for (const Transition& transition : transitions) {
      if (!outline_.start) outline_.start = transition.subject.stamp.known();
      if (Outline::ResourceSummary* summary = summary_of(transition.subject.resource))
        add_transition(*summary, transition);
    }
    if (record != nullptr && record->type == RecordType::remove)
      end_period(record->resource, record->stamp.time);
    const auto resource = record != nullptr ? reader_->find(record->target()) : std::nullopt;
    if (!resource) return;
    summary_of(resource->incarnation());
    if (record->type != RecordType::create) return;
    for (const core::ResourceState& child : resource->children()) summary_of(child.incarnation());
  }

  Outline finish(const Selection& selection) && {
    auto& resources = outline_.resources;
    std::set<Incarnation> unwanted;
    for (auto& [incarnation, summary] : resources) {
      const std::vector<Incarnation> ancestry = ancestry_of(incarnation);
      const auto top = std::ranges::find_if(
          ancestry | std::views::reverse,
          [&](Incarnation ancestor) { return selection.includes(resources.at(ancestor).name); });
      if (top == ancestry.rend()) unwanted.insert(incarnation);
      summary.depth =
          static_cast<std::size_t>(std::max<std::ptrdiff_t>(ancestry.rend() - top - 1, 0));
    }
    std::erase_if(resources, [&](const auto& entry) { return unwanted.contains(entry.first); });
    std::erase_if(outline_.unhealthy_periods, [&](const Outline::UnhealthyPeriod& period) {
      return unwanted.contains(period.resource);
    });
    for (Outline::ResourceSummary& summary : resources | std::views::values) {
      if (!resources.contains(summary.parent)) summary.parent = {};
    }
    return std::move(outline_);
  }

 private:
  Outline::ResourceSummary* summary_of(Incarnation incarnation) {
    const auto resource = reader_->find_including_removed(incarnation);
    if (!resource) return nullptr;
    const auto [entry, is_new] = outline_.resources.try_emplace(incarnation);
    if (is_new) entry->second = {.name = resource->name(), .uid = resource->uid()};
    if (const auto parent = resource->first_parent()) entry->second.parent = parent->incarnation();
    return &entry->second;
  }

  void add_transition(Outline::ResourceSummary& summary, const Transition& transition) {
    ++summary.changes;
    if (transition.field.aspect != core::Aspect::health) return;
    const auto& [resource, cause, stamp, view] = transition.subject;
    end_period(resource, stamp.time);
    summary.health =
        transition.to == core::absent ? Health::unknown : static_cast<Health>(transition.to);
    summary.has_failed |= summary.health == Health::failed;
    if (is_unhealthy(summary.health) && stamp.known()) unhealthy_since_[resource] = stamp.time;
  }

  void end_period(Incarnation resource, Time time) {
    const auto began = unhealthy_since_.extract(resource);
    if (!began || time <= began.mapped()) return;
    outline_.unhealthy_periods.push_back(
        {resource, began.mapped(), time, outline_.resources.at(resource).health == Health::failed});
  }

  // Returns the resource and then its ancestors. Resources that owned each other at different times
  // can form a cycle here, so the parent link that would close a cycle is removed.
  std::vector<Incarnation> ancestry_of(Incarnation incarnation) {
    constexpr std::size_t max_depth = 32;
    std::vector<Incarnation> ancestry{incarnation};
    for (;;) {
      Incarnation& parent = outline_.resources.at(ancestry.back()).parent;
      if (ancestry.size() == max_depth || std::ranges::count(ancestry, parent) > 0) parent = {};
      if (!outline_.resources.contains(parent)) return ancestry;
      ancestry.push_back(parent);
    }
  }

  const core::HistoryReader* reader_;
  Outline outline_;
  std::map<Incarnation, Time> unhealthy_since_;
};

}  // namespace

Outline outline_of(const journal::Journal& journal, const Rules& rules, const Selection& selection,
                   const TimeRange& range) {
  core::HistoryReader reader(journal, rules);
  OutlineBuilder builder(reader);
  walk_range(reader, range, selection.kinds(),
             [&](const core::Record* record, std::span<const Transition> transitions) {
               builder.on_step(record, transitions);
             });
  return std::move(builder).finish(selection);
}

}  // namespace recount::incident
