#include "engine/incident/health/observed_health.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "engine/capture/kube/newest_time.hpp"
#include "engine/capture/kube/object.hpp"
#include "engine/capture/redaction/characters.hpp"
#include "engine/incident/health/common_signs.hpp"
#include "engine/incident/health/tone.hpp"
#include "engine/incident/specs/kind_spec.hpp"

namespace recount::incident {
namespace {

using capture::Json;

bool asks_for_pause(Json object) {
  const Json annotations = object["metadata"]["annotations"];
  return object["spec"]["paused"].is_true() || object["spec"]["suspend"].is_true() ||
         annotations["cluster.x-k8s.io/paused"] ||
         annotations["crossplane.io/paused"].scalar() == "true";
}

// Whether a controller has written nothing into the value, as in `{loadBalancer: {}}`.
// NOLINTNEXTLINE(misc-no-recursion): the parser caps the depth
bool is_blank(Json value) {
  if (!value.is_object()) return value.is_array() ? value.items().empty() : value.scalar().empty();
  for (const auto& [key, member] : value.members()) {
    if (!is_blank(member)) return false;
  }
  return true;
}

// The API server gives a status to every object of its own kinds that can have one. A custom
// resource has none until its controller writes it, so only its shape and its name can tell.
bool has_no_status_by_design(const Name& name, Json object) {
  static const capture::redaction::WordSet settings(
      "config configuration settings template class profile rule rules monitor probe composition "
      "binding role preset defaults");
  const bool is_custom = name.group.find('.') != std::string::npos &&
                         (!name.group.ends_with(".k8s.io") || name.group.starts_with("gateway.") ||
                          name.group.starts_with("snapshot."));
  const std::vector<std::string> words = words_in(name.kind);
  constexpr std::size_t common_members = 3;  // apiVersion, kind and metadata
  const bool holds_only_data =
      !object["spec"] && !object["status"] && object.members().size() > common_members;
  return !is_custom || holds_only_data || (!words.empty() && settings.has(words.back()));
}

ObservedHealth health_without_sign(const Name& name, Json object) {
  if (!is_blank(object["status"])) {
    return {.reason = std::string(health_reason::not_understood),
            .message = "No rule understands its status."};
  }
  if (has_no_status_by_design(name, object))
    return {.health = Health::current, .reason = std::string(health_reason::no_evidence)};
  return {.reason = std::string(health_reason::no_status),
          .message = "It has no status. Either its kind has none, or no controller has seen it."};
}

// The newest generation that the status describes, if the status says. It may be written as text.
std::optional<Generation> described_generation(Json object) {
  const Json stated = object["status"]["observedGeneration"];
  if (stated && !stated.integer()) return std::nullopt;  // a hash
  std::optional<Generation> newest = stated.integer();
  for (const Condition& condition : capture::read_conditions(object))
    newest = std::max(newest, condition.observed_generation);
  return newest;
}

// A value above the generation is a hash, or dates from before a restore. Some controllers leave
// the field at 0 for ever.
std::optional<ObservedHealth> unobserved_generation(Json object, Health otherwise) {
  const std::optional<Generation> generation = capture::generation_of(object);
  const std::optional<Generation> described = described_generation(object);
  if (!generation || !described || *described >= *generation ||
      (*described == 0 && otherwise == Health::current))
    return std::nullopt;
  return ObservedHealth{
      .health = Health::in_progress,
      .reason = std::string(health_reason::not_observed),
      .message = *described > 0 ? fmt::format("The generation is {}, and the status describes {}.",
                                              *generation, *described)
                                : "No controller has observed its spec."};
}

// An error from before the deletion does not hold the deletion up, unless it says so.
ObservedHealth deletion_health(Json object, ObservedHealth before) {
  std::optional<Time> requested = capture::deletion_request_time(object["metadata"]);
  if (!requested) requested = object["metadata"]["deletionTimestamp"].time();
  const std::string text = capture::lower_case(before.reason + before.message);
  const bool is_about_deletion = (before.since && before.since >= requested) ||
                                 text.find("delet") != std::string::npos ||
                                 text.find("finaliz") != std::string::npos;
  if (!before.names_error || !is_about_deletion)
    return {.health = Health::terminating, .since = requested, .is_paused = before.is_paused};
  before.health = Health::terminating;
  return before;
}

}  // namespace

ObservedHealth observed_health(const KindSpec* spec, const Name& name, Json object) {
  std::optional<ObservedHealth> stated =
      spec != nullptr ? health_by_spec(*spec, object) : std::nullopt;
  const bool is_deleting =
      capture::is_deleting(object) || (stated && stated->health == Health::terminating);
  if (!stated || (is_deleting && !stated->names_error)) stated = health_by_signs(object);
  ObservedHealth health = stated ? std::move(*stated) : health_without_sign(name, object);
  if (health.health == Health::current && health.reason.empty() && is_blank(object["status"]))
    health.reason = health_reason::no_evidence;
  health.is_paused |= asks_for_pause(object);
  if (is_deleting) return deletion_health(object, std::move(health));
  // The controller of a paused object is not expected to observe it.
  if (health.is_paused) return health;
  std::optional<ObservedHealth> behind = unobserved_generation(object, health.health);
  if (!behind) return health;
  if (health.health != Health::failed && health.health != Health::in_progress)
    return std::move(*behind);
  health.remarks.push_back(std::move(behind->message));
  return health;
}

}  // namespace recount::incident
