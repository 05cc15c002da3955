#pragma once

#include <optional>

#include <recount/kinds/release.hpp>

namespace recount::release {

// Null if there is none.
[[nodiscard]] const Update* last_completed(const History& history);

// The mode that a controller starts in.
[[nodiscard]] Mode mode_from_history(const History& history);

// Whether the newest entry began about now, so that no wait of its can be older than a capture.
[[nodiscard]] bool has_just_started(const History& history, std::optional<Time> now);

// Puts a Partial entry in front, and ends the one before.
void push_history_entry(History& history, Update entry);

}  // namespace recount::release
