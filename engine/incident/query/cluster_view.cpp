#include "engine/incident/query/cluster_view.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/core.h>

#include "engine/core/state/state_store.hpp"

namespace recount::incident {

const Name& Subject::name() const { return resource_->name; }
const std::string& Subject::uid() const { return resource_->uid(); }
Incarnation Subject::incarnation() const { return resource_->incarnation; }
Origin Subject::origin() const { return resource_->origin; }
const Definition* Subject::machine() const { return resource_->machine; }
const void* Subject::any_data() const { return resource_->instance->data(); }
Status Subject::derived() const { return scene_->world().status_of(*resource_); }

const Status& Subject::reported() const {
  static const Status none;
  return resource_->reported() != nullptr ? *resource_->reported() : none;
}

bool Subject::is_in_doubt() const {
  const auto seen = scene_->evidence().about(name(), scene_->through());
  return !seen.empty() &&
         (seen.back().form == capture::Form::missed || seen.back().form == capture::Form::unseen);
}

bool Subject::is_probably_gone() const {
  const auto seen = scene_->evidence().about(name(), scene_->through());
  return !seen.empty() && seen.back().form == capture::Form::missed;
}

Exhibit Subject::exhibit(std::size_t back) const {
  Exhibit seen = scene_->evidence().version(name(), scene_->through(), back);
  return back == 0 || seen->uid == uid() ? seen : Exhibit();
}

std::vector<Exhibit> Subject::warnings() const {
  std::vector<Exhibit> events = scene_->evidence().events_of(name(), uid(), scene_->through());
  std::erase_if(events, [](const Exhibit& event) { return event["type"].text() != "Warning"; });
  return events;
}

std::vector<Subject> Subject::parents() const {
  std::vector<Subject> parents;
  for (const core::Resource* parent : resource_->parents()) parents.emplace_back(*scene_, *parent);
  return parents;
}

std::vector<Subject> Subject::children() const {
  std::vector<Subject> children;
  for (const Incarnation child : resource_->children() | std::views::keys)
    children.emplace_back(*scene_, *scene_->world().find(child));
  return children;
}

Sequence Scene::through() const { return world_->head; }

std::optional<Subject> Scene::find(const Name& name) const {
  const core::Resource* resource = world_->find(name);
  return resource != nullptr ? std::optional(Subject(*this, *resource)) : std::nullopt;
}

std::vector<Subject> Scene::all(std::string_view kind,
                                const std::optional<std::string>& space) const {
  std::vector<Subject> found;
  const Name first = make_name(kind, space.value_or(""), "");
  const auto& names = evidence_->by_name();
  for (auto next = names.lower_bound(first); next != names.end(); ++next) {
    const Name& name = next->first;
    if (name.group != first.group || name.kind != first.kind || (space && name.space != space))
      break;
    if (const std::optional<Subject> subject = find(name)) found.push_back(*subject);
  }
  return found;
}

bool Scene::has_no_gap(const Name& name) const {
  return !world_->gaps.contains({name.group, name.kind});
}

std::string rounded(Duration duration) {
  using namespace std::chrono_literals;
  const auto in = [&](Duration large, char large_unit, Duration small, char small_unit) {
    const auto rest = duration % large / small;
    return fmt::format("{}{}", duration / large, large_unit) +
           (rest > 0 ? fmt::format("{}{}", rest, small_unit) : "");
  };
  if (duration > 0s && duration < 1s) return fmt::format("{}ms", duration / 1ms);
  if (duration < 1min) return fmt::format("{}s", duration / 1s);
  if (duration < 1h) return in(1min, 'm', 1s, 's');
  return duration < 48h ? in(1h, 'h', 1min, 'm') : in(24h, 'd', 1h, 'h');
}

}  // namespace recount::incident
