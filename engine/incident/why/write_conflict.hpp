#pragma once

// Notices that two writers keep undoing each other's change to an object.

#include <optional>

#include "engine/incident/why/problem.hpp"

namespace recount::incident {

// The reason of such a problem.
inline constexpr const char* write_conflict_reason = "WriteConflict";

// Returns a problem if a stream shows a field going back and forth between two writers, and that
// has not stopped.
[[nodiscard]] std::optional<Problem> find_write_conflict(const ResourceView& resource);

}  // namespace recount::incident
