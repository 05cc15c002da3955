#include "engine/incident/why/write_conflict.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include <fmt/core.h>

#include "engine/capture/kube/object.hpp"
#include "engine/incident/diff/writers.hpp"
#include "engine/incident/query/links.hpp"
#include "engine/incident/specs/kind_spec.hpp"
#include "engine/incident/why/diagnosis.hpp"

namespace recount::incident {
namespace {

// Once there and back is a correction, and twice may be a misunderstanding.
constexpr std::size_t min_conflicting_writes = 5;

struct FieldWrite {
  const Edit* edit;
  const FieldChange* field;

  [[nodiscard]] bool undoes(const FieldWrite& earlier) const {
    return field->to == earlier.field->from && edit->author != earlier.edit->author &&
           !edit->author.empty() && !earlier.edit->author.empty();
  }
};

// The observations of the last hour, if enough of them may be edits. Working out the edits of every
// object would be too slow.
std::span<const ObjectArchive::Entry> busy_observations(const ResourceView& resource, Time now) {
  constexpr std::size_t max_observations = 400;
  const ObjectArchive& archive = resource.cluster().archive();
  auto entries = archive.observations_of(resource.name(), resource.cluster().last_record());
  entries = entries.last(std::min(entries.size(), max_observations));
  while (entries.size() > 1 && later_by(entries[1].stamp.time, std::chrono::hours(1)) < now)
    entries = entries.subspan(1);
  if (entries.size() <= min_conflicting_writes || !resource.parents().empty()) return {};
  std::size_t turns = 0;
  std::pair<std::string, std::optional<Generation>> last;
  for (const ObjectArchive::Entry& entry : entries) {
    const RawObject write = archive.open(entry);
    if (write->is_status_write()) continue;
    const decltype(last) writer(
        write->user, write->user.empty() ? capture::generation_of(write.object()) : std::nullopt);
    turns += std::exchange(last, writer) != writer ? 1U : 0U;
  }
  return turns >= min_conflicting_writes ? entries : entries.first(0);
}

// The resources whose job is to scale this one.
std::vector<ResourceView> scalers_of(const ResourceView& target) {
  std::vector<ResourceView> scalers;
  for (const KindSpec* spec : target.cluster().kinds().all()) {
    if (std::ranges::count(spec->relations, Meaning::scales, &Relation::meaning) == 0) continue;
    std::ranges::copy(linked_to(target, spec->group + '/' + spec->kind),
                      std::back_inserter(scalers));
  }
  return scalers;
}

Problem conflict_problem(const ResourceView& resource, std::span<const FieldWrite> writes) {
  const FieldWrite& first = writes[0];
  const FieldWrite& second = writes[1];
  Problem problem{
      .reason = write_conflict_reason,
      .message = fmt::format("Two writers undo each other's change of {}, {} times so far: {} sets "
                             "it to {}, and {} sets it back to {}.",
                             first.field->path, writes.size(), first.edit->author,
                             first.field->to.value_or("nothing"), second.edit->author,
                             second.field->to.value_or("nothing")),
      .since = first.edit->stamp.known(),
      .is_root_cause = true,
      .evidence = writes.back().edit->evidence,
      .suspects = {{.name = resource.name(), .fields = {first.field->path}}},
      .blames_last_change = false};
  const Name& name = resource.name();
  problem.next = kubectl_command(name.space, {"get", kubectl_kind(name) + '/' + name.name, "-o",
                                              "yaml", "--show-managed-fields"});
  if (first.field->path != "spec.replicas") return problem;
  for (const ResourceView& scaler : scalers_of(resource)) {
    problem.remarks.push_back(kind_and_name(scaler.name()) +
                              " scales it, so no other writer should set spec.replicas.");
    problem.suspects.push_back({scaler.name(), {"^spec"}, true});
  }
  return problem;
}

}  // namespace

std::optional<Problem> find_write_conflict(const ResourceView& resource) {
  const std::optional<Time> now = resource.cluster().now.known();
  if (!now) return std::nullopt;
  const std::vector<Edit> edits =
      edits_in(resource.cluster().archive(), busy_observations(resource, *now));
  std::map<std::string, std::vector<FieldWrite>> runs;  // the writes that each undid the one before
  for (const Edit& edit : edits) {
    for (const FieldChange& field : edit.fields) {
      const std::string section = section_of(field.path);
      const bool is_label = field.path.starts_with("metadata.labels");
      if (section == "status" || (section == "metadata" && !is_label)) continue;
      std::vector<FieldWrite>& run = runs[field.path];
      if (!run.empty() && !FieldWrite{&edit, &field}.undoes(run.back())) run.clear();
      run.push_back({&edit, &field});
    }
  }
  for (const std::vector<FieldWrite>& run : runs | std::views::values) {
    if (run.size() < min_conflicting_writes) continue;
    const Time last = run.back().edit->stamp.time;
    const Duration round_trip = last - run[run.size() - 3].edit->stamp.time;
    const bool is_kubernetes_alone = std::ranges::all_of(
        run, [](const FieldWrite& write) { return is_control_plane_writer(write.edit->author); });
    if (!is_kubernetes_alone && later_by(last, 2 * round_trip + std::chrono::minutes(2)) >= *now)
      return conflict_problem(resource, run);
  }
  return std::nullopt;
}

}  // namespace recount::incident
