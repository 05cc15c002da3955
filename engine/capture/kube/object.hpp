#pragma once

// Reads the fields that all Kubernetes objects have in common.

#include <chrono>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <recount/name.hpp>
#include <recount/status.hpp>

#include "engine/capture/syntax/json.hpp"

namespace recount::capture {

// Returns "apps" for "apps/v1", and "" for "v1".
[[nodiscard]] std::string group_of(std::string_view api_version);
// Returns "deployments" for "Deployment". This is a guess, by the same rules that kubectl uses.
[[nodiscard]] std::string plural_of(std::string_view kind);
[[nodiscard]] std::string lower_case(std::string_view text);

// The first of the candidates that has a value. Use it for a field that has moved between API
// versions.
[[nodiscard]] Json first_present(std::initializer_list<Json> candidates);
// Reads a count or a number of seconds, clamped to the non-negative range of the API's 32-bit
// integers. The product of two such values cannot overflow.
[[nodiscard]] std::int64_t read_count(Json number, std::int64_t fallback = 0);
// Whether the value is present, but is not a whole number.
[[nodiscard]] bool is_wrong_typed_number(Json number);
// Reads `spec.replicas`, which is `absent` if the object leaves it out. Returns nothing if it is
// negative or is not a whole number.
[[nodiscard]] std::optional<std::int64_t> read_replicas(Json object, std::int64_t absent);

[[nodiscard]] std::optional<Generation> generation_of(Json object);
// Whether the name is that of an Event, in the core group or in events.k8s.io.
[[nodiscard]] bool is_core_event(const Name& name);
[[nodiscard]] bool is_deleting(Json object);
// A Namespace also has finalizers in its spec.
[[nodiscard]] bool has_finalizers(const Name& name, Json object);
// Whether the object is being deleted and nothing delays that, so that the API server removes it.
[[nodiscard]] bool is_deletion_complete(const Name& name, Json object);
// How long a Pod may take to stop, unless the request to delete it says otherwise.
[[nodiscard]] std::chrono::seconds termination_grace_period(Json pod);
// The object's owner reference that has `controller: true`, if there is one.
[[nodiscard]] Json controller_of(Json object);
// Those of `labels` that the JSON object `others` also has, with the same values.
[[nodiscard]] std::map<std::string, std::string> shared_labels(
    std::map<std::string, std::string> labels, Json others);

// The entry of `status.conditions` that has the given type, if there is one.
[[nodiscard]] Json condition_entry(Json object, std::string_view type);
// The entries of `status.conditions`, each paired with its type. The field may be a list or a map.
// If several entries have the same type, only the first is returned.
[[nodiscard]] std::vector<std::pair<std::string, Json>> condition_entries(Json object);
[[nodiscard]] Condition read_condition(std::string type, Json entry);
[[nodiscard]] std::vector<Condition> read_conditions(Json object);
// Like `read_conditions`, but takes the block that contains `conditions` instead of the whole
// object.
[[nodiscard]] std::vector<Condition> read_status_conditions(Json status);
// The reported status of a kind that has no counts: its observedGeneration and its conditions.
// Returns nothing if the object has neither.
[[nodiscard]] std::optional<Status> read_reported_status(Json object);

}  // namespace recount::capture
