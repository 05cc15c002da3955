#include "engine/kinds/generic/adapter/generic_adapter.hpp"

#include <recount/kinds/generic.hpp>

#include "engine/capture/kube/object.hpp"

namespace recount::generic {
namespace {

using capture::Json;

capture::EncodedEvent observe(const capture::ObservedObject& observed) {
  const Json metadata = observed.object["metadata"];
  Object::Observed event{
      .generation = metadata["generation"].integer(),
      .deleting = capture::is_deleting(observed.object),
      .role = metadata["annotations"]["crossplane.io/composition-resource-name"].scalar()};
  if (const Json ready = capture::condition_entry(observed.object, "Ready"))
    event.conditions.push_back({"Ready", capture::read_condition("Ready", ready).status});
  return capture::event_for<Object>(event);
}

// For an unknown kind, there is no way to tell which counts are omitted when they are 0. Missing
// counts are therefore left out, not set to 0.
std::optional<Status> read_generic_status(Json object) {
  Status report{.generation = object["status"]["observedGeneration"].integer(),
                .conditions = capture::read_conditions(object)};
  for (const auto& [name, value] : object["status"].members()) {
    const std::optional<std::int64_t> count = value.integer();
    if (count && (name == "replicas" || name.ends_with("Replicas")) && !report.count(name)) {
      report.counts.emplace_back(std::string(name), *count);
    }
  }
  return report == Status() ? std::nullopt : std::optional(report);
}

}  // namespace

capture::KindAdapter make_adapter() {
  return {
      .machine = &Object::definition,
      .on_object = observe,
      .reported = read_generic_status,
      .on_deletion_started = [] { return capture::event_for<Object>(Object::DeletionStarted{}); }};
}

}  // namespace recount::generic
