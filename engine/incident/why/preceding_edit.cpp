#include "engine/incident/why/preceding_edit.hpp"

#include <algorithm>
#include <ranges>
#include <vector>

namespace recount::incident {
namespace {

// The last change of the spec that the capture shows up to `latest`, or else the resource's
// creation.
std::optional<Edit> observed_edit(const ResourceView& resource, Time latest) {
  const ObjectArchive& archive = resource.cluster().archive();
  auto entries = archive.observations_of(resource.name(), resource.cluster().last_record());
  entries = {std::ranges::lower_bound(entries, resource.incarnation(), {},
                                      &ObjectArchive::Entry::sequence),
             entries.end()};
  std::vector<Edit> edits = edits_in(archive, entries);
  for (Edit& edit : edits | std::views::reverse) {
    if (changes_spec(edit) && edit.stamp.time <= latest) return std::move(edit);
  }
  // The creation counts only if it was recent. A resource that ran well for a long time was not
  // created broken.
  constexpr std::chrono::minutes max_age(10);
  if (entries.empty() || resource.origin() != Origin::born ||
      later_by(entries.front().stamp.time, max_age) < latest)
    return std::nullopt;
  const RawObject first = archive.open(entries.front());
  if (!first->is_creation) return std::nullopt;  // the creation has been pruned
  Edit creation{.name = resource.name(),
                .stamp = first->stamp,
                .author = first->user.empty() ? last_field_manager(first.object(), "spec").first
                                              : first->user,
                .summary = "it was created"};
  first.cite(creation.evidence, "the change");
  return creation;
}

// A dump shows no edits, but its managedFields show who last wrote to the spec, and when.
std::optional<Edit> edit_from_field_managers(const ResourceView& resource, Time latest) {
  const RawObject raw = resource.raw_object();
  const auto [manager, time] = last_field_manager(raw.object(), "spec");
  if (!time || time > latest || raw["metadata"]["generation"].integer() <= 1) return std::nullopt;
  Edit edit{.name = resource.name(),
            .stamp = {*time, Timing::measured},
            .author = manager,
            .summary = "it was written to; a dump does not show how"};
  raw.cite(edit.evidence, "the change");
  return edit;
}

}  // namespace

std::optional<Edit> find_preceding_edit(const CausePath& path, std::optional<Time> since) {
  // Allow one more second, because the timestamps in an object are truncated to whole seconds.
  const Time latest = since ? later_by(*since, std::chrono::seconds(1)) : Time::max();
  std::vector<const DiagnosedResource*> steps = path.steps;
  // Skip the resources that have no problem. If the cause is a Node, also skip the workloads above
  // it, because an edit of a workload does not bring down its Node.
  std::erase_if(steps, [&](const DiagnosedResource* step) {
    return !step->has_problem() || (path.problem->rank == Rank::infrastructure &&
                                    step != path.steps.back() && !step->diagnosis.is_cluster_wide);
  });
  for (const DiagnosedResource* step : steps) {
    const std::optional<Edit> observed = observed_edit(step->resource, latest);
    const std::optional<Edit>& inferred = step->diagnosis.edit;
    if (observed && (!observed->fields.empty() || !inferred)) return observed;
    if (inferred && inferred->stamp.time <= latest) return inferred;
  }
  return edit_from_field_managers(steps.front()->resource, latest);
}

}  // namespace recount::incident
