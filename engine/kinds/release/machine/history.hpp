#pragma once

// Queries and updates of a ClusterVersion's history, whose newest entry comes first.

#include <optional>

#include <recount/kinds/release.hpp>

namespace recount::release {

// Returns the newest Completed entry, or null if there is none.
[[nodiscard]] const Update* last_completed(const History& history);

// Returns the mode in which a controller starts when it finds this history.
[[nodiscard]] Mode mode_from_history(const History& history);

// Returns whether the newest entry is Partial and started at most a minute ago. In that case no
// wait can have begun before the capture. The history must not be empty.
[[nodiscard]] bool has_just_started(const History& history, std::optional<Time> now);

// Adds `entry` as the newest entry, ends the previous entry, and trims the history to 100 entries.
void push_history_entry(History& history, Update entry);

}  // namespace recount::release
