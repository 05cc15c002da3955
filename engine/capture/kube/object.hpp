#pragma once

// What all Kubernetes objects have in common.

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <recount/name.hpp>
#include <recount/status.hpp>

#include "engine/capture/syntax/json.hpp"

namespace recount::capture {

// "apps" for "apps/v1", and "" for "v1".
[[nodiscard]] std::string group_of(std::string_view api_version);
// "deployments" for "Deployment". It is a guess, by the rules that kubectl guesses by.
[[nodiscard]] std::string plural_of(std::string_view kind);
[[nodiscard]] std::string lower_case(std::string_view text);

// The first that is there, for a field that has moved between versions.
[[nodiscard]] Json first_present(std::initializer_list<Json> candidates);
// A count or a number of seconds. These have 32 bits in the API, so no product of two overflows.
[[nodiscard]] std::int64_t read_count(Json number, std::int64_t fallback = 0);

[[nodiscard]] std::optional<Generation> generation_of(Json object);
// In either of its groups.
[[nodiscard]] bool is_core_event(const Name& name);
[[nodiscard]] bool is_deleting(Json object);
// Its owner reference with `controller: true`, if any.
[[nodiscard]] Json controller_of(Json object);

// The entry of `status.conditions` that has that type, if any.
[[nodiscard]] Json condition_entry(Json object, std::string_view type);
// The entries of `status.conditions`, a list or a map, each with its type. Of those that share a
// type, the first.
[[nodiscard]] std::vector<std::pair<std::string, Json>> condition_entries(Json object);
[[nodiscard]] Condition read_condition(std::string type, Json entry);
[[nodiscard]] std::vector<Condition> read_conditions(Json object);
// The same from any block that has `conditions`.
[[nodiscard]] std::vector<Condition> read_status_conditions(Json status);
// The report of a kind that has no counts.
[[nodiscard]] std::optional<Status> read_reported_status(Json object);

}  // namespace recount::capture
